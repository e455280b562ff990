#include "ui/text/draft.h"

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
    [DRAFT_LEFT] = {DEED_MOVE, previous_cluster, CONTROL('B'), false},
    [DRAFT_RIGHT] = {DEED_MOVE, next_cluster, CONTROL('F'), false},
    [DRAFT_WORD_LEFT] = {DEED_MOVE, word_start, 'b', true},
    [DRAFT_WORD_RIGHT] = {DEED_MOVE, word_end, 'f', true},
    [DRAFT_HOME] = {DEED_MOVE, line_start, CONTROL('A'), false},
    [DRAFT_END] = {DEED_MOVE, line_end, CONTROL('E'), false},
    [DRAFT_BACKSPACE] = {DEED_ERASE, previous_cluster, CONTROL('H'), false},
    [DRAFT_DELETE] = {DEED_ERASE, next_cluster, CONTROL('D'), false},
    [DRAFT_KILL_WORD_LEFT] = {DEED_KILL, word_start, CONTROL('H'), true},
    [DRAFT_KILL_WORD_RIGHT] = {DEED_KILL, word_end, 'd', true},
    [DRAFT_KILL_TO_SPACE] = {DEED_KILL, field_start, CONTROL('W'), false},
    [DRAFT_KILL_TO_HOME] = {DEED_KILL, line_start_or_break, CONTROL('U'), false},
    [DRAFT_KILL_TO_END] = {DEED_KILL, line_end_or_break, CONTROL('K'), false},
    [DRAFT_YANK] = {DEED_YANK, NULL, CONTROL('Y'), false},
    [DRAFT_TRANSPOSE] = {DEED_TRANSPOSE, NULL, CONTROL('T'), false},
};

void draft_free(struct draft *draft)
{
    buf_free(&draft->text);
    buf_free(&draft->killed);
    for (size_t i = 0; i < DRAFT_FOLDS; i++)
        string_replace(&draft->folds[i].text, NULL);
    draft->caret = 0;
}

void draft_clear(struct draft *draft)
{
    buf_free(&draft->text);
    draft->caret = 0;
}

/* Leaves the caret after the new text, or after the cluster that the new text has joined. */
static void draft_replace(struct draft *draft, size_t start, size_t end, struct view text)
{
    AUTO_BUF struct buf tail = {0};
    buf_append(&tail, view_from(buf_view(&draft->text), end));
    buf_truncate(&draft->text, start);
    buf_append(&draft->text, text);
    buf_append(&draft->text, buf_view(&tail));
    draft->caret = tail.len ? cluster_ceiling(buf_view(&draft->text), start + text.len) : draft->text.len;
}

bool draft_insert(struct draft *draft, struct view text)
{
    AUTO_BUF struct buf clean = {0};
    for (size_t at; (at = view_find_byte(text, '\r')) != NOT_FOUND;) {
        utf8_repair(&clean, view_slice(text, 0, at));
        text = view_from(text, at + 1);
        if (!view_starts(text, "\n"))
            buf_append_byte(&clean, '\n');
    }
    utf8_repair(&clean, text);
    if (draft->text.len + clean.len > DRAFT_MAX_BYTES)
        return false;
    draft_replace(draft, draft->caret, draft->caret, buf_view(&clean));
    return true;
}

/* At a line's end it swaps the two clusters before the caret, as readline does. */
static bool draft_transpose(struct draft *draft)
{
    struct view text = buf_view(&draft->text);
    size_t middle = draft->caret == line_end(text, draft->caret) ? previous_cluster(text, draft->caret) : draft->caret;
    if (middle <= line_start(text, draft->caret))
        return false;
    size_t start = previous_cluster(text, middle);
    size_t end = next_cluster(text, middle);
    AUTO_BUF struct buf swapped = {0};
    buf_append(&swapped, view_slice(text, middle, end));
    buf_append(&swapped, view_slice(text, start, middle));
    draft_replace(draft, start, end, buf_view(&swapped));
    return true;
}

bool draft_edit(struct draft *draft, enum draft_edit edit)
{
    enum deed deed = edits[edit].deed;
    if (deed == DEED_TRANSPOSE)
        return draft_transpose(draft);
    if (deed == DEED_YANK)
        return draft->killed.len && draft_insert(draft, buf_view(&draft->killed));
    size_t target = edits[edit].reach(buf_view(&draft->text), draft->caret);
    size_t start = size_min(target, draft->caret);
    size_t end = size_max(target, draft->caret);
    if (start == end)
        return false;
    if (deed == DEED_KILL) {
        buf_truncate(&draft->killed, 0);
        buf_append(&draft->killed, view_slice(buf_view(&draft->text), start, end));
    }
    if (deed == DEED_MOVE)
        draft->caret = target;
    else
        draft_replace(draft, start, end, VIEW(""));
    return true;
}

bool draft_edit_for_key(enum draft_edit *edit, uint32_t key, bool alt)
{
    /* Most terminals send DEL for Backspace. */
    if (key == 0x7f)
        key = CONTROL('H');
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        if (edits[i].key == key && edits[i].alt == alt) {
            *edit = (enum draft_edit)i;
            return true;
        }
    }
    return false;
}
