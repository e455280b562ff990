#include "ui/text/diff_words.h"

#include <stdlib.h>

/* The comparison is quadratic. The last word of a longer line takes in all the rest. */
enum { MAX_WORDS = 160 };

struct words {
    struct view items[MAX_WORDS];
    bool changed[MAX_WORDS];
    size_t count;
};

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_letter(char byte)
{
    return (unsigned char)byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* A word never ends before a character that might combine with it. */
static bool diff_words_continues(char last, char next)
{
    return (unsigned char)next >= 0x80 || (is_letter(last) && is_letter(next)) || (is_blank(last) && is_blank(next));
}

static bool all_blank(struct view text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_blank(text.data[i]))
            return false;
    return true;
}

static void diff_words_split(struct words *words, struct view text)
{
    while (text.len) {
        size_t end = words->count + 1 == MAX_WORDS ? text.len : 1;
        while (end < text.len && diff_words_continues(text.data[end - 1], text.data[end]))
            end++;
        words->items[words->count++] = view_slice(text, 0, end);
        text = view_from(text, end);
    }
}

/* Marks what lies outside the longest common subsequence. */
static void diff_words_compare(struct words *old, struct words *new)
{
    uint8_t common[MAX_WORDS + 1][MAX_WORDS + 1] = {0};
    for (size_t i = old->count; i--;)
        for (size_t j = new->count; j--;)
            common[i][j] =
                (uint8_t)(view_equal(old->items[i], new->items[j]) ? common[i + 1][j + 1] + 1U
                                                                   : size_max(common[i + 1][j], common[i][j + 1]));
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        if (i < old->count && j < new->count &&view_equal(old->items[i], new->items[j])) {
            i++;
            j++;
        } else if (j == new->count || (i < old->count && common[i + 1][j] >= common[i][j + 1])) {
            old->changed[i++] = true;
        } else {
            new->changed[j++] = true;
        }
    }
}

/* Between lines that have little in common, marks would only be noise. */
static bool mostly_kept(const struct words *words)
{
    size_t bytes[2] = {0};
    for (size_t i = 0; i < words->count; i++)
        bytes[words->changed[i]] += all_blank(words->items[i]) ? 0 : words->items[i].len;
    return bytes[false] >= bytes[true];
}

static void find_changes(struct words *words, const struct diff_line *line, const struct diff_line *partner)
{
    diff_words_split(words, buf_view(&line->text));
    if (partner) {
        struct words marked = *words;
        struct words other = {0};
        diff_words_split(&other, buf_view(&partner->text));
        diff_words_compare(line->kind == DIFF_REMOVED ? &marked : &other,
                           line->kind == DIFF_REMOVED ? &other : &marked);
        if (mostly_kept(&marked) || mostly_kept(&other))
            *words = marked;
    }
    if (line->kind != DIFF_CONTEXT && words->count && all_blank(words->items[words->count - 1]))
        words->changed[words->count - 1] = true;
}

static bool shows_as_blanks(const struct words *words, size_t at)
{
    if (!words->changed[at] || !all_blank(words->items[at]))
        return false;
    return at == 0 || at + 1 == words->count || (!words->changed[at - 1] && !words->changed[at + 1]);
}

static void add_blanks(struct line *out, struct style style, struct view blanks)
{
    for (size_t i = 0; i < blanks.len; i++) {
        bool tab = blanks.data[i] == '\t';
        line_add_string(out, style, tab ? "→" : "·");
        if (tab && out->cells % LINE_TAB_CELLS)
            line_add_tabbed(out, style, VIEW("\t"));
    }
}

/* Removed lines keep one colour and context is dimmed, so that what is new stands out. An escape stays an escape. */
static struct style diff_words_restyle(struct style style, enum diff_kind kind, bool changed)
{
    uint8_t tone = kind == DIFF_ADDED ? TONE_ADDED : TONE_REMOVED;
    if (style.tone == TONE_ESCAPE)
        return style;
    if (kind == DIFF_CONTEXT)
        return STYLE_WITH(style.tone, EMPHASIS_DIM);
    if (changed)
        return STYLE_WITH(tone, EMPHASIS_REVERSE);
    return kind == DIFF_REMOVED || style.tone == TONE_PLAIN ? STYLE(tone) : style;
}

static void add_part(struct line *out, const struct line *source, struct span part, enum diff_kind kind, bool changed)
{
    for (size_t i = line_span_at(source, part.start); i < source->span_count && source->spans[i].start < part.end;
         i++) {
        const struct span *span = &source->spans[i];
        line_add(out, diff_words_restyle(span->style, kind, changed),
                 view_slice(buf_view(&source->text), size_max(part.start, span->start), size_min(part.end, span->end)));
    }
}

void diff_words_render(struct line *out, const struct diff_line *line, const struct diff_line *partner,
                       struct highlighter highlighter)
{
    struct words words = {0};
    find_changes(&words, line, partner);
    size_t ends[MAX_WORDS] = {0};
    AUTO_LINE struct line plain = {0};
    for (size_t i = 0; i < words.count; i++) {
        line_add_tabbed(&plain, STYLE(TONE_PLAIN), words.items[i]);
        ends[i] = plain.text.len;
    }
    AUTO_LINE struct line coloured = {0};
    highlight_line(&highlighter, &coloured, buf_view(&line->text));
    /* The offsets are those of `plain`, so the colours are used only if they lie on the same text. */
    const struct line *source = view_equal(buf_view(&plain.text), buf_view(&coloured.text)) ? &coloured : &plain;
    for (size_t i = 0; i < words.count; i++) {
        bool bridge =
            i && i + 1 < words.count && words.changed[i - 1] && words.changed[i + 1] && all_blank(words.items[i]);
        if (shows_as_blanks(&words, i))
            add_blanks(out, diff_words_restyle(STYLE(TONE_PLAIN), line->kind, true), words.items[i]);
        else
            add_part(out, source, (struct span){.start = i ? ends[i - 1] : 0, .end = ends[i]}, line->kind,
                     words.changed[i] || bridge);
    }
}
