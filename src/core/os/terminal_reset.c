#include "core/os/terminal_reset.h"

#include "core/base/hex.h"
#include "core/os/descriptor.h"

#include <unistd.h>

/* Off: synchronised output, mouse and focus reports, bracketed paste, extended keys, the keypad, attributes and the
 * alternate screen. On: wrapping and the cursor. */
#define RESET                                                                                                          \
    "\033[?2026l\033[?1000l\033[?1002l\033[?1006l\033[?1004l\033[?2004l\033[<u\033[>4m\033[?1l\033>\033[0m\033[?1049l" \
    "\033[?7h\033[?25h"

struct terminal_state terminal_read(const char *text)
{
    struct terminal_state state = {0};
    unsigned char *bytes = (unsigned char *)&state;
    for (size_t i = 0; view_of(text).len == 2 * sizeof state && i < sizeof state; i++)
        bytes[i] = (unsigned char)(hex_digit(text[2 * i]) * 16 + hex_digit(text[2 * i + 1]));
    return state;
}

void terminal_restore(const struct terminal_state *state)
{
    if (state->saved && fd_write_all(STDOUT_FILENO, VIEW(RESET), "the terminal", NULL))
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &state->modes);
}
