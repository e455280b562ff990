/* Puts the terminal back when the process that was drawing on it has died. */
#pragma once

#include <stdbool.h>
#include <termios.h>

struct terminal_state {
    bool saved;
    struct termios modes;
};

/* Reads what terminal_write gave. Any other text gives a state that is not `saved`. */
struct terminal_state terminal_read(const char *text);
void terminal_restore(const struct terminal_state *state);
