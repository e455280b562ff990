/* Puts the terminal back when the process that was drawing on it has died. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <termios.h>

struct terminal_state {
    bool saved;
    struct termios modes;
};

struct terminal_state terminal_save(void);
void terminal_restore(const struct terminal_state *state);
/* The state as a program's argument, which the caller frees, and back. */
NEVER_NULL char *terminal_write(const struct terminal_state *state);
struct terminal_state terminal_read(const char *text);
/* Prints "holdfast: message", escaped, on standard error, and returns the error's exit status. */
enum status terminal_complain(const struct error *err);
