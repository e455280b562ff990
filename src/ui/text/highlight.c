#include "ui/text/highlight.h"

#include "core/base/utf8.h"
#include "ui/text/languages.h"

#include <string.h>

enum { LONGEST_WORD = 23 };

struct token {
    size_t end;
    enum tone tone;
};

static bool highlight_is_listed(const char *list, struct view word, bool caseless)
{
    if (!word.len || word.len > LONGEST_WORD || memchr(word.data, 0, word.len) || memchr(word.data, ' ', word.len))
        return false;
    char sought[LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i < word.len; i++)
        sought[i] = (char)(caseless ? ascii_lower(word.data[i]) : word.data[i]);
    for (const char *at = list; (at = strstr(at, sought)); at++)
        if ((at == list || at[-1] == ' ') && (at[word.len] == ' ' || !at[word.len]))
            return true;
    return false;
}

const struct language *language_by_name(struct view name)
{
    for (const struct language *language = languages; language->names; language++)
        if (highlight_is_listed(language->names, name, true))
            return language;
    return NULL;
}

static struct view after_last(struct view text, char separator)
{
    size_t start = text.len;
    while (start && text.data[start - 1] != separator)
        start--;
    return view_from(text, start);
}

const struct language *language_by_file(struct view path)
{
    struct view name = after_last(path, '/');
    const struct language *language = language_by_name(name);
    return language ? language : language_by_name(after_last(name, '.'));
}

/* 0 beyond either end. */
static char byte_at(struct view text, size_t at)
{
    return (char)(at < text.len ? text.data[at] : 0);
}

static bool in_range(char byte, char low, char high)
{
    return byte >= low && byte <= high;
}

static bool is_word_byte(char byte)
{
    return in_range(ascii_lower(byte), 'a', 'z') || in_range(byte, '0', '9') || byte == '_' ||
           (unsigned char)byte >= 0x80;
}

static bool holds_one_character(struct view text)
{
    uint32_t code;
    return text.len && (text.data[0] == '\\' || byte_at(text, utf8_decode(text, &code)) == '\'');
}

static const struct region *region_at(const struct language *language, struct view text, size_t at)
{
    bool after_blank = !at || text.data[at - 1] == ' ' || text.data[at - 1] == '\t';
    for (const struct region *region = language->regions; region->open; region++) {
        if ((*region->open && *region->open != text.data[at]) || !view_starts(view_from(text, at), region->open))
            continue;
        if ((region->rules & REGION_LINE_START && at) || (region->rules & REGION_WORD_START && !after_blank))
            continue;
        if (!(region->rules & REGION_CHARACTER) || holds_one_character(view_from(text, at + 1)))
            return region;
    }
    return NULL;
}

static struct token read_region(struct highlighter *highlighter, const struct region *region, struct view text,
                                size_t at)
{
    highlighter->open = NULL;
    for (; region->close && at < text.len; at++) {
        if (text.data[at] == '\\' && region->rules & REGION_ESCAPES)
            at++;
        else if (text.data[at] == *region->close && view_starts(view_from(text, at), region->close))
            return (struct token){at + strlen(region->close), region->tone};
    }
    if (region->rules & REGION_LONG)
        highlighter->open = region;
    return (struct token){text.len, region->tone};
}

static bool ends_key(const struct language *language, struct view text, size_t end)
{
    if (!(language->rules & LANGUAGE_KEYS))
        return false;
    while (byte_at(text, end) == ' ')
        end++;
    return byte_at(text, end) == '=' || (byte_at(text, end) == ':' && byte_at(text, end + 1) != '/');
}

static enum tone word_tone(const struct language *language, struct view text, size_t start, size_t end)
{
    struct view word = view_slice(text, start, end);
    struct view before = view_slice(text, 0, start);
    unsigned rules = language->rules;
    if (rules & LANGUAGE_TAGS && (view_ends(before, "<") || view_ends(before, "</")))
        return TONE_KEYWORD;
    if (in_range(word.data[0], '0', '9'))
        return TONE_NUMBER;
    if (ends_key(language, text, end))
        return TONE_FUNCTION;
    if (!view_ends(before, ".") && highlight_is_listed(language->keywords, word, rules & LANGUAGE_CASELESS))
        return TONE_KEYWORD;
    if (!is_word_byte(word.data[0]) || highlight_is_listed(language->types, word, rules & LANGUAGE_CASELESS))
        return TONE_TYPE;
    if (rules & LANGUAGE_CALLS && byte_at(text, end) == '(')
        return TONE_FUNCTION;
    bool capital = in_range(word.data[0], 'A', 'Z') && in_range(byte_at(word, 1), 'a', 'z');
    return rules & LANGUAGE_CAPITALS && capital ? TONE_TYPE : TONE_PLAIN;
}

static struct token read_token(struct highlighter *highlighter, struct view text, size_t at)
{
    if (highlighter->open)
        return read_region(highlighter, highlighter->open, text, at);
    const struct language *language = highlighter->language;
    const struct region *region = region_at(language, text, at);
    if (region) {
        struct token token = read_region(highlighter, region, text, at + strlen(region->open));
        if (token.tone == TONE_STRING && ends_key(language, text, token.end))
            token.tone = TONE_FUNCTION;
        return token;
    }
    char first = text.data[at];
    size_t end = at + 1;
    if (!is_word_byte(first) && !(first && strchr(language->sigils, first) && is_word_byte(byte_at(text, end))))
        return (struct token){end, TONE_PLAIN};
    while (is_word_byte(byte_at(text, end)) || (byte_at(text, end) == '-' && language->rules & LANGUAGE_DASHES) ||
           (byte_at(text, end) == '.' && in_range(first, '0', '9') && in_range(byte_at(text, end + 1), '0', '9')))
        end++;
    return (struct token){end, word_tone(language, text, at, end)};
}

void highlight_line(struct highlighter *highlighter, struct line *out, struct view text)
{
    size_t start = 0;
    enum tone tone = TONE_PLAIN;
    for (size_t at = 0; highlighter->language && at < text.len;) {
        struct token token = read_token(highlighter, text, at);
        /* A tone never changes before a character that might combine with the one before it. */
        if (token.tone != tone && (unsigned char)text.data[at] < 0x80) {
            line_add_tabbed(out, STYLE(tone), view_slice(text, start, at));
            start = at;
            tone = token.tone;
        }
        at = token.end;
    }
    line_add_tabbed(out, STYLE(tone), view_from(text, start));
}

void highlight_skip(struct highlighter *highlighter, struct view text)
{
    for (size_t at = 0; highlighter->language && at < text.len;)
        at = read_token(highlighter, text, at).end;
}
