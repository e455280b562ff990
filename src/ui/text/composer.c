#include "ui/text/composer.h"

#include "core/base/utf8.h"
#include "ui/text/cells.h"

#define CONTROL(letter) ((letter) - 'A' + 1)

/* Where an edit reaches from the caret. */
typedef size_t motion(struct view text, size_t at);

static bool is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

static size_t next_cluster(struct view text, size_t at)
{
    return at < text.len ? at + cells_cluster(view_from(text, at)).len : at;
}

/* The start of the cluster that holds the byte at `at`. Clusters can only be found forwards, from a sure boundary. */
static size_t cluster_start(struct view text, size_t at)
{
    if (at >= text.len)
        return text.len;
    size_t start = at;
    while (start && text.data[start - 1] != '\n' && !(is_ascii(text.data[start - 1]) && is_ascii(text.data[start])))
        start--;
    for (size_t next; (next = next_cluster(text, start)) <= at;)
        start = next;
    return start;
}

static size_t previous_cluster(struct view text, size_t at)
{
    return at ? cluster_start(text, at - 1) : 0;
}

static size_t cluster_ceiling(struct view text, size_t at)
{
    return at ? next_cluster(text, previous_cluster(text, at)) : 0;
}

static bool in_word(char byte)
{
    char lower = ascii_lower(byte);
    return !is_ascii(byte) || (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9');
}

static bool is_not_blank(char byte)
{
    return byte != ' ' && byte != '\t' && byte != '\n';
}

static size_t run_start(struct view text, size_t at, bool (*belongs)(char))
{
    while (at && !belongs(text.data[at - 1]))
        at--;
    while (at && belongs(text.data[at - 1]))
        at--;
    return cluster_start(text, at);
}

static size_t word_start(struct view text, size_t at)
{
    return run_start(text, at, in_word);
}

static size_t field_start(struct view text, size_t at)
{
    return run_start(text, at, is_not_blank);
}

static size_t word_end(struct view text, size_t at)
{
    while (at < text.len && !in_word(text.data[at]))
        at++;
    while (at < text.len && in_word(text.data[at]))
        at++;
    return cluster_ceiling(text, at);
}

static size_t line_start(struct view text, size_t at)
{
    while (at && text.data[at - 1] != '\n')
        at--;
    return at;
}

static size_t line_end(struct view text, size_t at)
{
    return at + size_min(view_find_byte(view_from(text, at), '\n'), text.len - at);
}

/* With nothing left on the line, killing takes the line break, so that repeating the key goes on. */
static size_t line_start_or_break(struct view text, size_t at)
{
    return size_min(line_start(text, at), previous_cluster(text, at));
}

static size_t line_end_or_break(struct view text, size_t at)
{
    return size_max(line_end(text, at), next_cluster(text, at));
}

enum deed { DEED_MOVE, DEED_ERASE, DEED_KILL, DEED_YANK, DEED_TRANSPOSE };

static const struct {
    enum deed deed;
    motion *reach;
    uint32_t key;
    bool alt;
} edits[] = {
    [COMPOSER_LEFT] = {DEED_MOVE, previous_cluster, CONTROL('B'), false},
    [COMPOSER_RIGHT] = {DEED_MOVE, next_cluster, CONTROL('F'), false},
    [COMPOSER_WORD_LEFT] = {DEED_MOVE, word_start, 'b', true},
    [COMPOSER_WORD_RIGHT] = {DEED_MOVE, word_end, 'f', true},
    [COMPOSER_HOME] = {DEED_MOVE, line_start, CONTROL('A'), false},
    [COMPOSER_END] = {DEED_MOVE, line_end, CONTROL('E'), false},
    [COMPOSER_BACKSPACE] = {DEED_ERASE, previous_cluster, CONTROL('H'), false},
    [COMPOSER_DELETE] = {DEED_ERASE, next_cluster, CONTROL('D'), false},
    [COMPOSER_KILL_WORD_LEFT] = {DEED_KILL, word_start, CONTROL('H'), true},
    [COMPOSER_KILL_WORD_RIGHT] = {DEED_KILL, word_end, 'd', true},
    [COMPOSER_KILL_TO_SPACE] = {DEED_KILL, field_start, CONTROL('W'), false},
    [COMPOSER_KILL_TO_HOME] = {DEED_KILL, line_start_or_break, CONTROL('U'), false},
    [COMPOSER_KILL_TO_END] = {DEED_KILL, line_end_or_break, CONTROL('K'), false},
    [COMPOSER_YANK] = {DEED_YANK, NULL, CONTROL('Y'), false},
    [COMPOSER_TRANSPOSE] = {DEED_TRANSPOSE, NULL, CONTROL('T'), false},
};

void composer_free(struct composer *composer)
{
    buf_free(&composer->text);
    buf_free(&composer->killed);
    for (size_t i = 0; i < COMPOSER_FOLDS; i++)
        string_replace(&composer->folds[i].text, NULL);
    composer->caret = 0;
}

void composer_clear(struct composer *composer)
{
    buf_free(&composer->text);
    composer->caret = 0;
}

/* Leaves the caret after the new text, or after the cluster that the new text has joined. */
static void composer_replace(struct composer *composer, size_t start, size_t end, struct view text)
{
    AUTO_BUF struct buf tail = {0};
    buf_append(&tail, view_from(buf_view(&composer->text), end));
    buf_truncate(&composer->text, start);
    buf_append(&composer->text, text);
    buf_append(&composer->text, buf_view(&tail));
    composer->caret = tail.len ? cluster_ceiling(buf_view(&composer->text), start + text.len) : composer->text.len;
}

bool composer_insert(struct composer *composer, struct view text)
{
    AUTO_BUF struct buf clean = {0};
    for (size_t at; (at = view_find_byte(text, '\r')) != NOT_FOUND;) {
        utf8_repair(&clean, view_slice(text, 0, at));
        text = view_from(text, at + 1);
        if (!view_starts(text, "\n"))
            buf_append_byte(&clean, '\n');
    }
    utf8_repair(&clean, text);
    if (composer->text.len + clean.len > COMPOSER_MAX_BYTES)
        return false;
    composer_replace(composer, composer->caret, composer->caret, buf_view(&clean));
    return true;
}

/* At a line's end it swaps the two clusters before the caret, as readline does. */
static bool composer_transpose(struct composer *composer)
{
    struct view text = buf_view(&composer->text);
    size_t middle =
        composer->caret == line_end(text, composer->caret) ? previous_cluster(text, composer->caret) : composer->caret;
    if (middle <= line_start(text, composer->caret))
        return false;
    size_t start = previous_cluster(text, middle);
    size_t end = next_cluster(text, middle);
    AUTO_BUF struct buf swapped = {0};
    buf_append(&swapped, view_slice(text, middle, end));
    buf_append(&swapped, view_slice(text, start, middle));
    composer_replace(composer, start, end, buf_view(&swapped));
    return true;
}

bool composer_edit(struct composer *composer, enum composer_edit edit)
{
    enum deed deed = edits[edit].deed;
    if (deed == DEED_TRANSPOSE)
        return composer_transpose(composer);
    if (deed == DEED_YANK)
        return composer->killed.len && composer_insert(composer, buf_view(&composer->killed));
    size_t target = edits[edit].reach(buf_view(&composer->text), composer->caret);
    size_t start = size_min(target, composer->caret);
    size_t end = size_max(target, composer->caret);
    if (start == end)
        return false;
    if (deed == DEED_KILL) {
        buf_truncate(&composer->killed, 0);
        buf_append(&composer->killed, view_slice(buf_view(&composer->text), start, end));
    }
    if (deed == DEED_MOVE)
        composer->caret = target;
    else
        composer_replace(composer, start, end, VIEW(""));
    return true;
}

bool composer_edit_for_key(enum composer_edit *edit, uint32_t key, bool alt)
{
    /* Most terminals send DEL for Backspace. */
    if (key == 0x7f)
        key = CONTROL('H');
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        if (edits[i].key == key && edits[i].alt == alt) {
            *edit = (enum composer_edit)i;
            return true;
        }
    }
    return false;
}
