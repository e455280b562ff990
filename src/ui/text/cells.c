#include "ui/text/cells.h"

#include "core/base/escape.h"
#include "core/base/utf8.h"

#include <stdlib.h>
#include <utf8proc.h>
#include <wchar.h>

/* A cell of ncurses holds a character and four marks. */
enum { MAX_MARKS = 4, NON_JOINER = 0x200c, JOINER = 0x200d, EMOJI_SELECTOR = 0xfe0f, UNDRAWABLE = -1 };

bool cells_are_ascii(void)
{
    return MB_CUR_MAX == 1;
}

uint32_t cells_drawn(uint32_t code)
{
    static const wchar_t signs[] = L"╭╮╰╯┌┐└┘├┤┬┴┼─━│┃┆⋮▌█›»▸▾…·•✓✗±●◆◐○■↑↓→←↵";
    static const char stand_ins[] = "+++++++++++++-=||::|#>>>v~.*+x~**oo#^v><$";
    _Static_assert(COUNT_OF(signs) == sizeof stand_ins, "each sign has a stand-in");
    const wchar_t *sign = code >= 0x80 && cells_are_ascii() ? wcschr(signs, (wchar_t)code) : NULL;
    return sign ? (uint32_t)stand_ins[sign - signs] : code;
}

/* 0 for a character that is drawn on the one before it. */
static int character_cells(uint32_t code)
{
    if (code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == UTF8_INVALID)
        return UNDRAWABLE;
    if (code < 0x80)
        return 1;
    if (cells_are_ascii())
        return cells_drawn(code) != code ? 1 : UNDRAWABLE;
    /* A format character has no shape. A prefix shares its cell with what follows, which may be a command's `;`. */
    const utf8proc_property_t *property = utf8proc_get_property((int32_t)code);
    if ((property->category == UTF8PROC_CATEGORY_CF && code != JOINER && code != NON_JOINER) ||
        property->boundclass == UTF8PROC_BOUNDCLASS_PREPEND)
        return UNDRAWABLE;
    return wcwidth((wchar_t)code);
}

/* Adds to the cluster of `first` the characters that belong to it. It never ends in a joiner, because tmux would pull
 * whatever is written next into the same cell. */
static struct cluster extend_cluster(struct cluster whole, struct view text, uint32_t first)
{
    struct cluster grown = whole;
    int32_t state = 0;
    int carrier_cells = (int)whole.cells;
    size_t marks = 0;
    for (uint32_t last = first, next; grown.len < text.len; last = next) {
        grown.len += utf8_decode(view_from(text, grown.len), &next);
        int cells = character_cells(next);
        if (next < 0x80 || cells == UNDRAWABLE)
            break;
        bool apart = utf8proc_grapheme_break_stateful((int32_t)last, (int32_t)next, &state);
        if (apart && !(last == JOINER && cells))
            break;
        marks = cells ? 0 : marks + 1;
        carrier_cells = cells ? cells : carrier_cells;
        grown.cells += (size_t)cells + (next == EMOJI_SELECTOR && carrier_cells == 1);
        if (next == EMOJI_SELECTOR || (cells && utf8_is_pictograph(first)))
            grown.shape = CLUSTER_EMOJI;
        else if (cells && grown.shape == CLUSTER_SINGLE)
            grown.shape = CLUSTER_SYLLABLE;
        /* The same mark twice is drawn on top of itself. */
        bool overprints = !cells && next == last;
        if (overprints || marks > MAX_MARKS || grown.len > CLUSTER_MAX_BYTES || grown.cells > CLUSTER_MAX_CELLS)
            break;
        if (next != JOINER)
            whole = grown;
    }
    return whole;
}

struct cluster cells_cluster(struct view text)
{
    uint32_t code = (unsigned char)text.data[0];
    struct cluster cluster = {.len = code < 0x80 ? 1 : utf8_decode(text, &code)};
    int cells = character_cells(code);
    if (cells < 1)
        return cluster;
    cluster.cells = (size_t)cells;
    cluster.wide = cells == 2;
    if (cluster.len == text.len || (unsigned char)text.data[cluster.len] < 0x80)
        return cluster;
    return extend_cluster(cluster, text, code);
}

size_t cells_of(struct view text)
{
    size_t cells = 0;
    for (size_t at = 0; at < text.len;) {
        struct cluster cluster = cells_cluster(view_from(text, at));
        cells += cluster.cells;
        at += cluster.len;
    }
    return cells;
}

size_t cells_fit(struct view text, size_t cells)
{
    size_t at = 0;
    while (at < text.len) {
        struct cluster cluster = cells_cluster(view_from(text, at));
        if (cluster.cells > cells)
            break;
        cells -= cluster.cells;
        at += cluster.len;
    }
    return at;
}
