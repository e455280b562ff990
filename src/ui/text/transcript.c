#include "ui/text/transcript.h"

#include "core/base/utf8.h"
#include "ui/text/sgr.h"

#include <string.h>

void transcript_free(struct transcript *transcript)
{
    lines_free(&transcript->finished);
    line_free(&transcript->current);
    line_free(&transcript->earlier);
    buf_free(&transcript->raw);
    *transcript = (struct transcript){0};
}

/* Draws the first `length` raw bytes as the current line, and returns the style after them. */
static struct style transcript_draw(struct transcript *transcript, size_t length)
{
    struct view text = view_slice(buf_view(&transcript->raw), 0, length);
    struct style style = transcript->style;
    line_free(&transcript->current);
    while (text.len) {
        size_t used = sgr_apply(&style, text);
        if (!used) {
            used = size_min(view_find_byte(view_from(text, 1), '\x1b'), text.len - 1) + 1;
            line_add_prose(&transcript->current, style, view_slice(text, 0, used));
        }
        text = view_from(text, used);
    }
    return style;
}

static void return_carriage(struct transcript *transcript, size_t length)
{
    transcript->style = transcript_draw(transcript, length);
    buf_consume(&transcript->raw, length);
    if (!transcript->current.text.len)
        return;
    line_free(&transcript->earlier);
    transcript->earlier = transcript->current;
    transcript->current = (struct line){0};
}

/* A quarter goes at once, so that endless output costs a constant time for each line. */
static void drop_oldest(struct transcript *transcript)
{
    struct lines *lines = &transcript->finished;
    size_t count = TRANSCRIPT_MAX_LINES / 4;
    for (size_t i = 0; i < count; i++)
        line_free(&lines->items[i]);
    lines->count -= count;
    memmove(lines->items, lines->items + count, lines->count * sizeof *lines->items);
    transcript->dropped += count;
}

static void finish_line(struct transcript *transcript, size_t length)
{
    return_carriage(transcript, length);
    lines_take(&transcript->finished, &transcript->earlier);
    if (transcript->finished.count == TRANSCRIPT_MAX_LINES)
        drop_oldest(transcript);
}

void transcript_add(struct transcript *transcript, struct view bytes)
{
    struct buf *raw = &transcript->raw;
    for (size_t i = 0; i < bytes.len; i++) {
        if (bytes.data[i] == '\n') {
            finish_line(transcript, raw->len);
        } else if (bytes.data[i] == '\r') {
            return_carriage(transcript, raw->len);
        } else {
            if (raw->len == TRANSCRIPT_MAX_LINE_BYTES)
                finish_line(transcript, utf8_complete(buf_view(raw)));
            buf_append_byte(raw, bytes.data[i]);
        }
    }
    transcript_draw(transcript, raw->len);
}

static const struct line *transcript_unfinished_line(const struct transcript *transcript)
{
    return transcript->current.text.len ? &transcript->current : &transcript->earlier;
}

size_t transcript_count(const struct transcript *transcript)
{
    return transcript->finished.count + (transcript_unfinished_line(transcript)->text.len > 0);
}

const struct line *transcript_line(const struct transcript *transcript, size_t index)
{
    return index < transcript->finished.count ? &transcript->finished.items[index]
                                              : transcript_unfinished_line(transcript);
}

size_t transcript_bytes(const struct transcript *transcript)
{
    size_t bytes = 0;
    for (size_t i = 0; i < transcript_count(transcript); i++) {
        const struct line *line = transcript_line(transcript, i);
        bytes += sizeof *line + line->text.capacity + line->span_count * sizeof *line->spans;
    }
    return bytes;
}
