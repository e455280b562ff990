#include "core/os/terminal.h"

#include "core/base/base64.h"
#include "core/base/escape.h"
#include "core/os/file.h"

#include <string.h>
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

char *terminal_write(const struct terminal_state *state)
{
    AUTO_BUF struct buf text = {0};
    base64_encode(&text, (struct view){(const char *)state, sizeof *state});
    return view_copy(buf_view(&text));
}

struct terminal_state terminal_read(const char *text)
{
    struct terminal_state state = {0};
    AUTO_BUF struct buf bytes = {0};
    if (base64_decode(&bytes, view_of(text)) && bytes.len == sizeof state)
        memcpy(&state, bytes.data, sizeof state);
    return state;
}

enum status terminal_complain(const struct error *err)
{
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, "holdfast: ");
    utf8_escape(&text, view_of(err->message), ESCAPE_LINE);
    buf_append_byte(&text, '\n');
    bool told = fd_write_all(STDERR_FILENO, buf_view(&text), "standard error", NULL);
    (void)told; /* There is nowhere left to report that, and the status still tells. */
    return error_status(err);
}
