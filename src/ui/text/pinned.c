#include "ui/text/pinned.h"

#include "ui/text/diff.h"
#include "ui/text/wrap.h"

/* Every row of outside text starts with a mark, so that none can pass for Holdfast's own words. */
static void pinned_add_row(struct lines *out, const char *mark, enum tone tone, struct view text, size_t width)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    AUTO_LINE struct line line = {0};
    line_add_string(&first, STYLE(TONE_ACCENT), mark);
    line_add_string(&rest, STYLE(TONE_ACCENT), "┆ ");
    line_add(&line, STYLE(tone), text);
    wrap_line(out, &line, &(struct wrap){width, WRAP_EXACT, &first, &rest});
}

static bool pinned_add_difference(struct lines *out, const char *before, const char *after, size_t width)
{
    static const struct {
        const char *mark;
        enum tone tone;
    } looks[] = {
        [DIFF_CONTEXT] = {"│ ", TONE_MUTED}, [DIFF_ADDED] = {"+ ", TONE_GOOD}, [DIFF_REMOVED] = {"- ", TONE_DANGER}};
    AUTO_DIFF struct diff diff = {0};
    if (!diff_compute(&diff, view_of(before), view_of(after), NULL))
        return false;
    for (const struct diff_hunk *hunk = diff.hunks; hunk && hunk < diff.hunks + diff.hunk_count; hunk++) {
        if (hunk != diff.hunks)
            pinned_add_row(out, "⋮", TONE_MUTED, VIEW(""), width);
        for (const struct diff_line *line = hunk->lines; line < hunk->lines + hunk->line_count; line++)
            pinned_add_row(out, looks[line->kind].mark, looks[line->kind].tone, buf_view(&line->text), width);
    }
    return diff.hunk_count > 0;
}

/* A changed text is shown as a diff, and with `whole` in full too. Either text may be NULL. */
static void pinned_add_item(struct lines *out, const char *title, const char *before, const char *after, bool whole,
                            size_t width)
{
    pinned_add_row(out, "", TONE_TITLE, view_of(title), width);
    if (before && pinned_add_difference(out, before, after, width)) {
        if (!whole)
            return;
        pinned_add_row(out, "", TONE_TITLE, VIEW("In full"), width);
    }
    for (struct view rest = view_of(after), line; view_split(&rest, '\n', &line);)
        pinned_add_row(out, "│ ", TONE_PLAIN, line, width);
}

static char *pinned_name_of(const char *definition)
{
    struct buf name = {0};
    json_unquote(&name, json_raw_member(view_of(definition), "name"));
    return buf_take(&name);
}

/* The definitions that `others` lacks, and their names. */
static void pinned_list_missing(struct strings *missing, struct strings *names, const struct strings *definitions,
                                const struct strings *others)
{
    for (size_t i = 0; i < definitions->count; i++) {
        if (strings_contain(others, definitions->items[i]))
            continue;
        strings_add(missing, definitions->items[i]);
        strings_take(names, pinned_name_of(definitions->items[i]));
    }
}

static void pinned_add_tools(struct lines *out, const cJSON *pinned, size_t width)
{
    AUTO_STRINGS struct strings before = {0};
    AUTO_STRINGS struct strings after = {0};
    AUTO_STRINGS struct strings gone = {0};
    AUTO_STRINGS struct strings gone_names = {0};
    AUTO_STRINGS struct strings added = {0};
    AUTO_STRINGS struct strings added_names = {0};
    json_strings(&before, pinned, "tools_before");
    json_strings(&after, pinned, "tools");
    pinned_list_missing(&gone, &gone_names, &before, &after);
    pinned_list_missing(&added, &added_names, &after, &before);
    for (size_t i = 0; i < added.count; i++) {
        const char *earlier = NULL;
        for (size_t j = 0; j < gone.count && !earlier; j++)
            if (string_equal(gone_names.items[j], added_names.items[i]))
                earlier = gone.items[j];
        AUTO_FREE char *title = string_format("%s tool %s", earlier ? "Changed" : "New", added_names.items[i]);
        pinned_add_item(out, title, earlier, added.items[i], false, width);
    }
    for (size_t i = 0; i < gone.count; i++) {
        AUTO_FREE char *title = string_format("Removed tool %s", gone_names.items[i]);
        if (!strings_contain(&added_names, gone_names.items[i]))
            pinned_add_item(out, title, NULL, NULL, false, width);
    }
    if (!added.count && !gone.count)
        pinned_add_item(out, after.count ? "Its tools are those that you approved before" : "It has no tools", NULL,
                        NULL, false, width);
}

void pinned_render(struct lines *out, const cJSON *request, size_t width)
{
    const cJSON *pinned = json_get(request, "pinned");
    const char *before = json_string(pinned, "launch_before");
    if (json_string(pinned, "launch"))
        pinned_add_item(out, before ? "Changed launch" : "Launch", before, json_text(pinned, "launch"), true, width);
    else if (pinned)
        pinned_add_tools(out, pinned, width);
}

const char *pinned_warning(const cJSON *request)
{
    if (!json_true(json_get(request, "pinned"), "from_repository"))
        return json_text(request, "warning");
    return "This server comes from the repository's .mcp.json, not from your config. Its name is the repository's own "
           "choice, even if your policy lists that name.";
}

const char *pinned_meaning(const cJSON *request)
{
    const cJSON *pinned = json_get(request, "pinned");
    if (!pinned)
        return json_text(request, "once");
    if (json_string(pinned, "launch"))
        return "starts it, now and in later runs. Its tools are shown next.";
    return "offers these tools to the model. Their words are the server's claims, and grant nothing.";
}
