#include "ui/text/cells.h"

#include "core/base/utf8.h"

#include <utf8proc.h>

/* The longest emoji has ten characters. */
enum { MAX_CHARACTERS = 12, EMOJI_SELECTOR = 0xfe0f };

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == UTF8_INVALID;
}

static size_t character_cells(uint32_t code)
{
    /* Emoji newer than the library are wide like their neighbours. */
    if (code >= 0x1f300 && code <= 0x1faff && utf8proc_category((int32_t)code) == UTF8PROC_CATEGORY_CN)
        return 2;
    return (size_t)utf8proc_charwidth((int32_t)code);
}

/* Whether `code` makes the cluster that it joins two cells wide. */
static bool widens(uint32_t code)
{
    bool flag_letter = code >= 0x1f1e6 && code <= 0x1f1ff;
    return flag_letter || code == EMOJI_SELECTOR || utf8proc_category((int32_t)code) == UTF8PROC_CATEGORY_MC;
}

struct cluster cells_cluster(struct view text)
{
    uint32_t code = (unsigned char)text.data[0];
    if (code < 0x80 && (text.len == 1 || (unsigned char)text.data[1] < 0x80))
        return (struct cluster){1, is_control(code) ? 0 : 1};
    struct cluster cluster = {utf8_decode(text, &code), 0};
    if (is_control(code))
        return cluster;
    cluster.cells = character_cells(code);
    int32_t state = 0;
    for (size_t count = 1; count < MAX_CHARACTERS && cluster.len < text.len; count++) {
        uint32_t next;
        size_t length = utf8_decode(view_from(text, cluster.len), &next);
        /* ASCII always gets a cell of its own, or a prefix character could hide the `;` of a command. */
        if (next < 0x80 || is_control(next) || utf8proc_grapheme_break_stateful((int32_t)code, (int32_t)next, &state))
            break;
        cluster.len += length;
        cluster.cells = cluster.cells && widens(next) ? 2 : size_max(cluster.cells, character_cells(next));
        code = next;
    }
    return cluster;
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
