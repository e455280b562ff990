#include "core/os/terminal.h"

#include "core/base/escape.h"
#include "core/base/hex.h"
#include "core/os/descriptor.h"

#include <unistd.h>

struct terminal_state terminal_save(void)
{
    struct terminal_state state = {0};
    state.saved = isatty(STDOUT_FILENO) && tcgetattr(STDIN_FILENO, &state.modes) == 0;
    return state;
}

char *terminal_write(const struct terminal_state *state)
{
    AUTO_BUF struct buf text = {0};
    hex_encode(&text, (struct view){(const char *)state, sizeof *state});
    return view_copy(buf_view(&text));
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
