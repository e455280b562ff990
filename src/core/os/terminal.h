/* Puts the terminal back when the process that was drawing on it has died. */
#pragma once

#include <stdbool.h>
#include <termios.h>

struct terminal_state {
    bool saved;
    struct termios modes;
};

struct terminal_state terminal_save(void);
void terminal_restore(const struct terminal_state *state);
