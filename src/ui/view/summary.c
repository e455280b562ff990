#include "ui/view/summary.h"

#include "ui/text/wrap.h"
#include "ui/view/wording.h"

#include <inttypes.h>

enum { MAX_FOLDERS = 200 };
#define MAX_GIT_BYTES KIB(64)

static const struct {
    const char *field;
    const char *word;
} counts[] = {{"added", "new"}, {"modified", "changed"}, {"removed", "deleted"}};

static void add_row(struct lines *rows, const struct line *line, size_t width)
{
    AUTO_LINE struct line indent = {0};
    line_add_string(&indent, STYLE(TONE_ACCENT), "┆ ");
    wrap_line(rows, line, &(struct wrap){width, WRAP_EXACT, NULL, &indent});
}

static void render_folder(struct lines *rows, const cJSON *sum, size_t width)
{
    AUTO_LINE struct line line = {0};
    if (*json_text(sum, "folder"))
        line_format(&line, STYLE(TONE_TITLE), "%s/", json_text(sum, "folder"));
    else
        line_add_string(&line, STYLE(TONE_PLAIN), "In other folders");
    const char *separator = "  ignored: ";
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int64_t count = json_integer(sum, counts[i].field, 0);
        if (!count)
            continue;
        line_format(&line, STYLE(TONE_MUTED), "%s%" PRId64 " %s", separator, count, counts[i].word);
        separator = ", ";
    }
    if (json_integer(sum, "own", 0))
        line_format(&line, STYLE(TONE_WARNING), "; %" PRId64 " not made by a command", json_integer(sum, "own", 0));
    add_row(rows, &line, width);
}

void summary_render(struct lines *rows, const cJSON *summary, size_t width)
{
    struct view git = view_of(json_text(summary, "git"));
    for (struct view text; view_split(&git, '\n', &text);) {
        AUTO_LINE struct line line = {0};
        line_add_string(&line, STYLE(TONE_ACCENT), "git  ");
        line_add(&line, STYLE(TONE_PLAIN), text);
        add_row(rows, &line, width);
    }
    const cJSON *folders = json_array(summary, "ignored");
    const cJSON *sum;
    cJSON_ArrayForEach(sum, folders)
        render_folder(rows, sum, width);
}

static void add_field(cJSON *to, const cJSON *from, const char *field)
{
    json_set_integer(to, field, json_integer(to, field, 0) + json_integer(from, field, 0));
}

static void add_folder(cJSON *list, const cJSON *sum)
{
    const char *folder = cJSON_GetArraySize(list) < MAX_FOLDERS ? json_text(sum, "folder") : "";
    cJSON *known = list->child;
    while (known && !json_is(known, "folder", json_text(sum, "folder")) && !json_is(known, "folder", folder))
        known = known->next;
    if (!known)
        json_set_string(known = json_set(list, NULL, json_new_object()), "folder", folder);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        add_field(known, sum, counts[i].field);
    add_field(known, sum, "own");
}

void summary_add(cJSON **total, const cJSON *more)
{
    if (!*total) {
        *total = json_new_object();
        json_set(*total, "ignored", json_new_array());
    }
    const cJSON *folders = json_array(more, "ignored");
    const cJSON *sum;
    cJSON_ArrayForEach(sum, folders)
        add_folder(json_array(*total, "ignored"), sum);
    if (!json_string(more, "git"))
        return;
    const char *earlier = view_of(json_text(*total, "git")).len < MAX_GIT_BYTES ? json_text(*total, "git") : "…";
    AUTO_FREE char *git = string_format("%s%s%s", earlier, *earlier ? "\n" : "", json_text(more, "git"));
    json_set_string(*total, "git", git);
}

int64_t summary_ignored(const cJSON *summary)
{
    int64_t total = 0;
    const cJSON *folders = json_array(summary, "ignored");
    const cJSON *sum;
    cJSON_ArrayForEach(sum, folders)
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            total += json_integer(sum, counts[i].field, 0);
    return total;
}

void summary_phrase(struct line *out, struct style style, const cJSON *summary)
{
    int64_t files = json_integer(summary, "files", 0);
    if (files)
        line_format(out, style, "%" PRId64 " file%s", files, wording_plural((size_t)files));
    if (json_string(summary, "git"))
        line_format(out, style, "%sgit state", files ? " and " : "");
    else if (!files)
        line_add_string(out, style, "file times");
}
