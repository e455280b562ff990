/* What the ui's programs do with the terminal outside the screen: save its state, and report a failure. */
#pragma once

#include "core/base/error.h"
#include "core/os/terminal_reset.h"

struct terminal_state terminal_save(void);
/* The state as a program's argument, which the caller frees. */
NEVER_NULL char *terminal_write(const struct terminal_state *state);
/* Prints "holdfast: message", escaped, on standard error, and returns the error's exit status. */
enum status terminal_complain(const struct error *err);
