#include "ui/headless/consent.h"

#include "ui/text/pinned.h"

/* The terminal wraps, so that a description stays one line for a pager or a search. */
enum { UNWRAPPED = 1 << 20 };

void consent_show(struct buf *out, const cJSON *event)
{
    AUTO_LINES struct lines rows = {0};
    if (!json_get(event, "pinned"))
        return;
    pinned_render(&rows, json_array(event, "pinned"), UNWRAPPED);
    if (json_string(event, "warning"))
        line_format(lines_add(&rows), STYLE(TONE_PLAIN), "Warning: %s", json_text(event, "warning"));
    line_format(lines_add(&rows), STYLE(TONE_PLAIN), "Approval %s", json_text(event, "once"));
    lines_write(out, &rows);
}
