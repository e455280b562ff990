/* A folded paste stands in the text as one noncharacter, so that every edit treats it as a whole. */
#include "ui/text/composer.h"

#include "core/base/utf8.h"

#include <stdlib.h>

enum { FIRST_MARK = 0xfdd0, LONG_LINES = 10, LONG_BYTES = 1000 };
#define MARK_START VIEW("\xef\xb7")

static size_t slot_at(struct view text)
{
    uint32_t code = 0;
    if (text.len)
        utf8_decode(text, &code);
    return code >= FIRST_MARK && code < FIRST_MARK + COMPOSER_FOLDS ? code - FIRST_MARK : NOT_FOUND;
}

const struct fold *composer_fold_at(const struct composer *composer, struct view text)
{
    size_t slot = slot_at(text);
    return slot != NOT_FOUND && composer->folds[slot].text ? &composer->folds[slot] : NULL;
}

void composer_expand(struct buf *out, const struct composer *composer)
{
    struct view rest = buf_view(&composer->text);
    for (size_t at; (at = view_find(rest, MARK_START)) != NOT_FOUND;) {
        const struct fold *fold = composer_fold_at(composer, view_from(rest, at));
        size_t end = at + MARK_START.len + 1;
        buf_append(out, view_slice(rest, 0, fold ? at : end));
        if (fold)
            buf_append_string(out, fold->text);
        rest = view_from(rest, end);
    }
    buf_append(out, rest);
}

static bool fold_away(struct composer *composer, struct view text, size_t lines)
{
    for (size_t slot = 0; slot < COMPOSER_FOLDS; slot++) {
        AUTO_BUF struct buf mark = {0};
        utf8_append(&mark, (uint32_t)(FIRST_MARK + slot));
        if (view_find(buf_view(&composer->text), buf_view(&mark)) != NOT_FOUND ||
            view_find(buf_view(&composer->killed), buf_view(&mark)) != NOT_FOUND)
            continue;
        free(composer->folds[slot].text);
        composer->folds[slot] = (struct fold){view_copy(text), lines, text.len};
        return composer_insert(composer, buf_view(&mark));
    }
    return false;
}

bool composer_paste(struct composer *composer, struct view text)
{
    AUTO_COMPOSER struct composer pasted = {0};
    AUTO_BUF struct buf whole = {0};
    composer_expand(&whole, composer);
    if (!composer_insert(&pasted, text) || whole.len + pasted.text.len > COMPOSER_MAX_BYTES)
        return false;
    text = buf_view(&pasted.text);
    size_t lines = view_count_byte(text, '\n') + !view_ends(text, "\n");
    /* Left open, a mark of the paste's own would stand for an earlier paste. */
    bool marked = false;
    for (size_t at = 0; at < size_min(text.len, LONG_BYTES); at++)
        marked |= slot_at(view_from(text, at)) != NOT_FOUND;
    return ((lines > LONG_LINES || text.len > LONG_BYTES || marked) && fold_away(composer, text, lines)) ||
           composer_insert(composer, text);
}
