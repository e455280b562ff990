#include "ui/panes/completion.h"

#include "ui/panes/slash.h"
#include "ui/text/fuzzy.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORD = 200, SHOWN = 8, FRAME_ROWS = 2, WIDEST = 80 };

void completion_free(struct completion *completion)
{
    strings_free(&completion->names);
    free(completion->word);
}

/* The word that ends at the caret, if it is one that can be completed. */
static struct view word_at_caret(const struct ui *ui)
{
    const struct composer *composer = &ui->input.composer;
    struct view text = buf_view(&composer->text);
    size_t start = composer->caret;
    while (start && composer->caret - start < MAX_WORD && !strchr(" \t\n", text.data[start - 1]))
        start--;
    struct view word = view_slice(text, start, composer->caret);
    bool ends_here = composer->caret == text.len || strchr(" \t\n", text.data[composer->caret]);
    bool wanted = (view_starts(word, "@") && !view_starts(text, "!")) || (view_starts(word, "/") && !start);
    return wanted && ends_here && !ui->completion.dismissed && ui->focus != PANE_APPROVALS ? word : VIEW("");
}

static void completion_offer(struct completion *completion, struct candidate candidate)
{
    size_t at = completion->count;
    while (at && completion->matches[at - 1].score < candidate.score)
        at--;
    if (!candidate.score || at == COMPLETION_MOST)
        return;
    completion->count = size_min(completion->count + 1, COMPLETION_MOST);
    memmove(completion->matches + at + 1, completion->matches + at, (completion->count - at - 1) * sizeof candidate);
    completion->matches[at] = candidate;
}

static void completion_match(struct completion *completion)
{
    struct view query = view_from(view_of(completion->word), 1);
    completion->count = completion->choice = 0;
    if (!completion->word)
        return;
    for (const struct slash *slash = slashes; completion->word[0] == '/' && slash->name; slash++)
        if (slash->help || view_is(query, slash->name))
            completion_offer(completion, (struct candidate){slash->name, slash,
                                                            query.len ? fuzzy_score(view_of(slash->name), query) : 1});
    for (size_t i = 0; completion->word[0] == '@' && i < completion->names.count; i++) {
        const char *name = completion->names.items[i];
        completion_offer(completion, (struct candidate){name, NULL, fuzzy_score(view_of(name), query)});
    }
}

static void completion_follow(struct ui *ui)
{
    struct completion *completion = &ui->completion;
    struct view word = word_at_caret(ui);
    if (view_equal(word, view_of(completion->word)))
        return;
    if (view_starts(word, "@") && !view_starts(view_of(completion->word), "@") && json_array(ui->hello, "prompts"))
        ui_send(ui, "names");
    free(completion->word);
    completion->word = word.len ? view_copy(word) : NULL;
    completion_match(completion);
}

void completion_take_names(struct ui *ui, struct view names)
{
    struct completion *completion = &ui->completion;
    size_t choice = completion->choice;
    strings_free(&completion->names);
    /* A walk lists a folder's files together, so a folder is new if the name before lay outside it. */
    for (struct view name, previous = VIEW(""); view_split(&names, '\n', &name); previous = name) {
        for (size_t end = 1; end < name.len; end++)
            if (name.data[end - 1] == '/' && !view_equal(view_slice(name, 0, end), view_slice(previous, 0, end)))
                strings_take(&completion->names, view_copy(view_slice(name, 0, end)));
        strings_take(&completion->names, view_copy(name));
    }
    completion_match(completion);
    completion->choice = choice < completion->count ? choice : 0;
}

static void accept_match(struct ui *ui, size_t index)
{
    struct completion *completion = &ui->completion;
    completion_follow(ui);
    if (index >= completion->count)
        return;
    const struct candidate *chosen = &completion->matches[index];
    const char *quote = strchr(chosen->name, ' ') ? "\"" : "";
    bool open_ended = !*quote && view_ends(view_of(chosen->name), "/");
    AUTO_FREE char *text =
        string_format("%c%s%s%s%s", completion->word[0], quote, chosen->name, quote, open_ended ? "" : " ");
    for (size_t start = ui->input.composer.caret - strlen(completion->word); ui->input.composer.caret > start;)
        composer_edit(&ui->input.composer, COMPOSER_BACKSPACE);
    field_press(&ui->input, &(struct press){.code = PRESS_PASTE, .text = view_of(text)}, true, ui->now_ms);
}

/* Enter then sends, as it would without the popup. */
static bool is_typed_in_full(const struct completion *completion)
{
    for (size_t i = 0; !completion->choice && i < completion->count; i++)
        if (string_equal(completion->word + 1, completion->matches[i].name))
            return true;
    return false;
}

bool completion_press(struct ui *ui, const struct press *press)
{
    struct completion *completion = &ui->completion;
    completion_follow(ui);
    if (!completion->count || press->alt)
        return false;
    if (press->code == '\t' || (press->code == '\r' && !is_typed_in_full(completion)))
        accept_match(ui, completion->choice);
    else if (press->code == PRESS_ESCAPE)
        completion->dismissed = true;
    else if (press->code == PRESS_UP || press->code == PRESS_DOWN)
        completion->choice =
            (completion->choice + (press->code == PRESS_UP ? completion->count - 1 : 1)) % completion->count;
    else
        return false;
    return true;
}

size_t completion_height(struct ui *ui)
{
    completion_follow(ui);
    return ui->completion.count ? size_min(ui->completion.count, SHOWN) + FRAME_ROWS : 0;
}

static void completion_describe(struct line *row, const struct candidate *candidate, bool chosen)
{
    struct style style = STYLE(chosen ? TONE_FOCUS : TONE_PLAIN);
    line_add_string(row, style, chosen ? "▸ " : "  ");
    if (!candidate->slash) {
        line_add_string(row, style, candidate->name);
        return;
    }
    line_format(row, style, "/%-9s", candidate->name);
    line_format(row, STYLE(TONE_MUTED), "%-9.*s %.*s", VIEW_ARGS(view_of(candidate->slash->argument)),
                VIEW_ARGS(view_of(candidate->slash->help)));
}

void completion_draw(struct ui *ui, struct grid *grid, struct area area)
{
    const struct completion *completion = &ui->completion;
    /* With no room to show, it must not take keys. */
    ui->completion.dismissed |= completion->count && area.height <= FRAME_ROWS;
    if (area.height <= FRAME_ROWS)
        return;
    area.width = size_min(area.width, WIDEST);
    grid_blank(grid, area);
    grid_frame(grid, area, STYLE(TONE_BORDER));
    mouse_offer(ui, area, NULL, 0);
    AUTO_LINE struct line keys = {0};
    line_add_string(&keys, STYLE(TONE_MUTED), " ↑ ↓ move · Tab completes · Esc closes ");
    grid_put(grid, area_inset(area, 2, 0), 0, &keys);
    area = area_inset(area, 2, 1);
    for (size_t i = size_less(completion->choice + 1, area.height); area.height && i < completion->count; i++) {
        AUTO_LINE struct line row = {0};
        struct area place = area_take_top(&area, 1);
        completion_describe(&row, &completion->matches[i], i == completion->choice);
        grid_put(grid, place, 0, &row);
        mouse_offer(ui, place, accept_match, i);
    }
}
