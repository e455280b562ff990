#include "core/os/terminal.h"

#include "core/os/file.h"

#include <unistd.h>

/* Off: synchronised output, mouse and focus reports, bracketed paste, extended keys, the keypad, attributes and the
 * alternate screen. On: wrapping and the cursor. */
#define RESET                                                                                                          \
    "\033[?2026l\033[?1000l\033[?1002l\033[?1006l\033[?1004l\033[?2004l\033[<u\033[>4m\033[?1l\033>\033[0m\033[?1049l" \
    "\033[?7h\033[?25h"

struct terminal_state terminal_save(void)
{
    struct terminal_state state = {0};
    state.saved = isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &state.modes) == 0;
    return state;
}

void terminal_restore(const struct terminal_state *state)
{
    if (state->saved && fd_write_all(STDOUT_FILENO, VIEW(RESET), "the terminal", NULL))
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &state->modes);
}
