#include "ui/headless/consent.h"

#include "core/os/file.h"
#include "core/proto/message.h"
#include "ui/headless/input.h"
#include "ui/text/pinned.h"

#include <unistd.h>

/* The terminal wraps, so that a description stays one line for a pager or a search. */
enum { UNWRAPPED = 1 << 20 };

void consent_show(struct buf *out, const cJSON *event)
{
    AUTO_LINES struct lines rows = {0};
    if (!json_array(event, "pinned"))
        return;
    pinned_render(&rows, json_array(event, "pinned"), UNWRAPPED);
    if (json_string(event, "warning"))
        line_format(lines_add(&rows), STYLE(TONE_PLAIN), "Warning: %s", json_text(event, "warning"));
    line_format(lines_add(&rows), STYLE(TONE_PLAIN), "Approval %s", json_text(event, "once"));
    lines_write(out, &rows);
}

/* One line, or nothing at the end of the input, of the run or of the wait. */
static struct view read_line(char *line, size_t size, int gate, int wait_ms)
{
    ssize_t count = input_wait(gate, wait_ms) == INPUT_READY ? read(STDIN_FILENO, line, size) : 0;
    return (struct view){line, count > 0 ? (size_t)count : 0};
}

cJSON *consent_ask(const cJSON *request, int gate)
{
    char line[256];
    /* What was typed before the question is no answer to it. */
    while (read_line(line, sizeof line, gate, 0).len)
        continue;
    bool asked = fd_write_all(STDERR_FILENO, VIEW("Approve? [y/N] "), "standard error", NULL);
    struct view answer = asked ? view_trim(read_line(line, sizeof line, gate, -1)) : VIEW("");
    cJSON *op = message_new("answer");
    json_set_integer(op, "request", json_integer(request, "request", 0));
    json_set_string(op, "hash", json_text(request, "hash"));
    json_set_string(op, "answer", view_is_caseless(answer, "y") || view_is_caseless(answer, "yes") ? "once" : "reject");
    return op;
}
