#include "tools/agent/recap.h"

#include "core/base/strings.h"
#include "core/base/utf8.h"
#include "tools/agent/window.h"

static const char *const speakers[] = {
    [ENTRY_SYSTEM] = "System", [ENTRY_USER] = "Developer",         [ENTRY_ASSISTANT] = "Agent",
    [ENTRY_RESULT] = "Result", [ENTRY_INTERJECTION] = "Developer", [ENTRY_SUMMARY] = "Earlier notes",
};

void recap_clip(struct buf *out, struct view text, size_t most)
{
    if (text.len <= most) {
        buf_append(out, text);
        return;
    }
    size_t head = utf8_floor(text, most / 2);
    size_t tail = utf8_floor(text, text.len - most / 2);
    buf_append(out, view_slice(text, 0, head));
    buf_format(out, "[%zu bytes left out]", tail - head);
    buf_append(out, view_from(text, tail));
}

static void write_line(struct buf *out, struct view label, const struct buf *text, size_t most)
{
    buf_format(out, "%.*s: ", VIEW_ARGS(label));
    recap_clip(out, buf_view(text), most);
    buf_append_byte(out, '\n');
}

static void write_entry(struct buf *out, const struct entry *entry, size_t most)
{
    if (entry->text.len > 0)
        write_line(out, view_of(speakers[entry->kind]), &entry->text, most);
    for (size_t i = 0; i < entry->call_count; i++) {
        buf_append_string(out, "Call to ");
        recap_clip(out, buf_view(&entry->calls[i].name), 64);
        write_line(out, VIEW(""), &entry->calls[i].arguments, most);
    }
}

/* Writes the step that ends before `end`, and returns where it begins. */
static size_t write_step(struct buf *out, const struct history *history, size_t end, size_t most)
{
    size_t start = end - 1;
    while (start > 0 && history->entries[start].kind == ENTRY_RESULT)
        start--;
    size_t texts = end - start + history->entries[start].call_count;
    for (size_t i = start; i < end; i++)
        write_entry(out, &history->entries[i], most / size_max(8, texts * 2));
    return start;
}

void recap_write(struct buf *out, const struct history *history, size_t most)
{
    size_t first = window_start(history);
    if (first >= history->count)
        return;
    size_t began = out->len;
    write_entry(out, &history->entries[first], most / 3);
    size_t used = out->len - began;

    AUTO_STRINGS struct strings steps = {0};
    size_t end = history->count;
    while (end > first + 1) {
        AUTO_BUF struct buf step = {0};
        size_t start = write_step(&step, history, end, most);
        used += step.len;
        if (used > most)
            break;
        AUTO_BUF struct buf repaired = {0};
        utf8_repair(&repaired, buf_view(&step));
        strings_take(&steps, buf_take(&repaired));
        end = start;
    }
    if (end > first + 1)
        buf_format(out, "[%zu messages left out]\n", end - first - 1);
    for (size_t i = steps.count; i-- > 0;)
        buf_append_string(out, steps.items[i]);
}
