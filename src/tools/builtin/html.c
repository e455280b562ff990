#include "tools/builtin/html.h"

#include "core/base/hex.h"
#include "core/base/utf8.h"

#include <string.h>

enum { MAX_ENTITY = 10, MAX_LINK = 2048, MAX_INDENT = 8, REPLACEMENT = 0xfffd };
#define MAX_TEXT MIB(16)

enum trait { BLOCK = 1, LINE = 2, EMPTY = 4, RAW = 8, DROPPED = 16, LIST = 32, UNCLOSED = 64 };

static const struct element {
    const char *name;
    unsigned traits;
    const char *before;
    const char *after;
} elements[] = {
    {"title", BLOCK, "Title: ", ""},
    {"h1", BLOCK, "# ", ""},
    {"h2", BLOCK, "## ", ""},
    {"h3", BLOCK, "### ", ""},
    {"h4", BLOCK, "#### ", ""},
    {"h5", BLOCK, "##### ", ""},
    {"h6", BLOCK, "###### ", ""},
    {"p", BLOCK | UNCLOSED, "", ""},
    {"div", LINE, "", ""},
    {"section", BLOCK, "", ""},
    {"article", BLOCK, "", ""},
    {"nav", BLOCK, "", ""},
    {"header", BLOCK, "", ""},
    {"footer", BLOCK, "", ""},
    {"blockquote", BLOCK, "", ""},
    {"ul", LINE | LIST, "", ""},
    {"ol", LINE | LIST, "", ""},
    {"li", LINE | UNCLOSED, "- ", ""},
    {"dt", LINE | UNCLOSED, "", ""},
    {"dd", LINE | UNCLOSED, "", ""},
    {"table", BLOCK, "", ""},
    {"tr", LINE | UNCLOSED, "|", ""},
    {"td", UNCLOSED, " ", " |"},
    {"th", UNCLOSED, " ", " |"},
    {"pre", BLOCK, "```\n", "\n```"},
    {"code", 0, "`", "`"},
    {"br", LINE | EMPTY, "", ""},
    {"hr", BLOCK | EMPTY, "", ""},
    {"img", EMPTY, "", ""},
    {"input", EMPTY, "", ""},
    {"meta", EMPTY, "", ""},
    {"link", EMPTY, "", ""},
    {"source", EMPTY, "", ""},
    {"col", EMPTY, "", ""},
    {"wbr", EMPTY, "", ""},
    {"area", EMPTY, "", ""},
    {"embed", EMPTY, "", ""},
    {"track", EMPTY, "", ""},
    {"script", RAW, "", ""},
    {"style", RAW, "", ""},
    {"iframe", RAW, "", ""},
    {"template", DROPPED, "", ""},
    {"svg", DROPPED, "", ""},
    {"main", BLOCK, "", ""},
    {"aside", BLOCK, "", ""},
    {"details", BLOCK, "", ""},
    {"summary", LINE, "", ""},
    {"figure", BLOCK, "", ""},
    {"figcaption", LINE, "", ""},
    {"caption", LINE, "", ""},
    {"form", BLOCK, "", ""},
    {"dl", LINE, "", ""},
    {"select", LINE, "", ""},
    {"option", LINE | UNCLOSED, "", ""},
};

static const struct {
    const char *name;
    uint32_t code;
} entities[] = {
    {"amp", '&'},      {"lt", '<'},        {"gt", '>'},       {"quot", '"'},     {"apos", '\''},    {"nbsp", ' '},
    {"copy", 0xa9},    {"reg", 0xae},      {"deg", 0xb0},     {"para", 0xb6},    {"middot", 0xb7},  {"laquo", 0xab},
    {"raquo", 0xbb},   {"times", 0xd7},    {"eacute", 0xe9},  {"auml", 0xe4},    {"ouml", 0xf6},    {"uuml", 0xfc},
    {"ndash", 0x2013}, {"mdash", 0x2014},  {"lsquo", 0x2018}, {"rsquo", 0x2019}, {"ldquo", 0x201c}, {"rdquo", 0x201d},
    {"bull", 0x2022},  {"hellip", 0x2026}, {"euro", 0x20ac},  {"trade", 0x2122}, {"larr", 0x2190},  {"rarr", 0x2192},
};

struct tag {
    struct view name;
    struct view href;
    bool closing;
    bool self_closing;
    bool hidden;
};

struct reader {
    struct view rest;
    const struct url *base;
    struct buf text;
    struct buf link;     /* of the open anchor */
    struct view hiding;  /* the element that is being dropped */
    size_t hiding_depth; /* how many of that name are open; or 1, and 1 for each block, if it needs no end tag */
    bool hiding_unclosed;
    size_t lists;
    bool preformatted;
    bool marked; /* the line holds only a marker, which the next block must not leave behind */
};

uint32_t html_western_code(uint32_t code)
{
    static const uint16_t high[] = {0x20ac, 0xfffd, 0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                    0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0xfffd, 0x17d,  0xfffd,
                                    0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                    0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0xfffd, 0x17e,  0x178};
    return code >= 0x80 && code < 0xa0 ? high[code - 0x80] : code;
}

/* Zero if `name` is not an entity. */
static uint32_t entity_code(struct view name)
{
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        if (view_is(name, entities[i].name))
            return entities[i].code;
    if (name.len < 2 || name.data[0] != '#')
        return 0;
    int radix = ascii_lower(name.data[1]) == 'x' ? 16 : 10;
    uint64_t code = 0;
    for (size_t i = radix == 16 ? 2 : 1; i < name.len; i++) {
        int digit = hex_digit(name.data[i]);
        if (digit < 0 || digit >= radix)
            return 0;
        code = (code * (uint64_t)radix) + (uint64_t)digit;
    }
    bool valid = code && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return valid ? html_western_code((uint32_t)code) : REPLACEMENT;
}

/* Moves one byte or one entity. */
static void move_character(struct buf *out, struct view *text)
{
    size_t end = *text->data == '&' ? view_find_byte(view_slice(*text, 0, MAX_ENTITY + 2), ';') : NOT_FOUND;
    uint32_t code = end == NOT_FOUND ? 0 : entity_code(view_slice(*text, 1, end));
    if (code)
        utf8_append(out, code);
    else
        buf_append_byte(out, *text->data);
    *text = view_from(*text, code ? end + 1 : 1);
}

static bool is_among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static struct view take_until(struct view *rest, const char *stops)
{
    size_t len = 0;
    while (len < rest->len && !is_among(rest->data[len], stops))
        len++;
    struct view piece = view_slice(*rest, 0, len);
    *rest = view_from(*rest, len);
    return piece;
}

static bool skip_one(struct view *rest, const char *set)
{
    bool found = rest->len && is_among(*rest->data, set);
    *rest = view_from(*rest, found);
    return found;
}

static void skip_spaces(struct view *rest)
{
    while (rest->len && is_among(*rest->data, " \t\r\n\f"))
        *rest = view_from(*rest, 1);
}

static bool same_name(struct view left, struct view right)
{
    for (size_t i = 0; left.len == right.len && i < left.len; i++)
        if (ascii_lower(left.data[i]) != ascii_lower(right.data[i]))
            return false;
    return left.len == right.len;
}

static bool style_hides(struct view style)
{
    for (struct view rule; view_split(&style, ';', &rule);) {
        struct view property = view_trim(take_until(&rule, ":"));
        rule = view_from(rule, 1);
        struct view value = view_trim(take_until(&rule, "!"));
        if ((view_is_caseless(property, "display") && view_is_caseless(value, "none")) ||
            (view_is_caseless(property, "visibility") && view_is_caseless(value, "hidden")))
            return true;
    }
    return false;
}

static struct view take_value(struct view *rest)
{
    skip_spaces(rest);
    if (!skip_one(rest, "="))
        return VIEW("");
    skip_spaces(rest);
    const char *quote = view_starts(*rest, "'") ? "'" : "\"";
    if (!skip_one(rest, quote))
        return take_until(rest, " \t\r\n\f>");
    struct view value = take_until(rest, quote);
    skip_one(rest, quote);
    return value;
}

static struct tag take_tag(struct view *rest)
{
    skip_one(rest, "<");
    struct tag tag = {.closing = skip_one(rest, "/")};
    tag.name = take_until(rest, " \t\r\n\f/>");
    while (rest->len && !skip_one(rest, ">")) {
        tag.self_closing = view_starts(*rest, "/>");
        if (skip_one(rest, " \t\r\n\f/"))
            continue;
        struct view name = take_until(rest, " \t\r\n\f/>=");
        struct view value = take_value(rest);
        if (view_is_caseless(name, "href"))
            tag.href = view_trim(value);
        tag.hidden |= view_is_caseless(name, "hidden") || (view_is_caseless(name, "style") && style_hides(value)) ||
                      (view_is_caseless(name, "aria-hidden") && view_is_caseless(value, "true"));
    }
    return tag;
}

static void skip_past(struct view *rest, struct view end)
{
    size_t at = view_find(*rest, end);
    *rest = view_from(*rest, at == NOT_FOUND ? rest->len : at + end.len);
}

static void skip_raw_text(struct view *rest, struct view name)
{
    do
        skip_past(rest, VIEW("</"));
    while (rest->len && !same_name(view_slice(*rest, 0, name.len), name));
    skip_past(rest, VIEW(">"));
}

static void write_directory(struct buf *out, struct view path, struct view *href)
{
    size_t levels = 1;
    for (; view_starts(*href, "../") || view_starts(*href, "./"); skip_past(href, VIEW("/")))
        levels += view_starts(*href, "../");
    while (path.len && levels)
        levels -= path.data[--path.len] == '/';
    buf_format(out, "%.*s/", VIEW_ARGS(path));
}

/* Writes nothing for a link within the page, or of another scheme. */
static void write_link(struct buf *out, struct view href, const struct url *base)
{
    struct view after = href;
    struct view scheme = take_until(&after, ":/?#");
    if (!href.len || href.len > MAX_LINK || *href.data == '#')
        return;
    if (view_starts(after, ":")) {
        if (!view_is_caseless(scheme, "http") && !view_is_caseless(scheme, "https"))
            return;
    } else if (view_starts(href, "//")) {
        buf_append_string(out, base->secure ? "https:" : "http:");
    } else {
        struct view target = view_slice(view_of(base->target), 0, MAX_LINK);
        struct view path = take_until(&target, "?");
        url_write_origin(out, base);
        if (*href.data == '?')
            buf_append(out, path);
        else if (*href.data != '/')
            write_directory(out, path, &href);
    }
    while (href.len)
        move_character(out, &href);
}

static void break_line(struct reader *reader, bool blank)
{
    struct buf *text = &reader->text;
    if (reader->marked || !text->len)
        return;
    if (view_ends(buf_view(text), " "))
        buf_truncate(text, text->len - 1);
    while (!view_ends(buf_view(text), blank ? "\n\n" : "\n"))
        buf_append_byte(text, '\n');
}

static void put_anchor(struct reader *reader, const struct tag *tag)
{
    if (reader->link.len)
        buf_format(&reader->text, "](%s)", buf_string(&reader->link));
    buf_truncate(&reader->link, 0);
    if (!tag->closing)
        write_link(&reader->link, tag->href, reader->base);
    if (reader->link.len)
        buf_append_byte(&reader->text, '[');
}

static void put_element(struct reader *reader, const struct tag *tag, const struct element *element)
{
    if (view_is_caseless(tag->name, "pre")) {
        reader->preformatted = !tag->closing;
        reader->marked = false;
    } else if (reader->preformatted) {
        if (element->traits & LINE)
            break_line(reader, false);
        return;
    }
    if (tag->closing) {
        buf_append_string(&reader->text, element->after);
        reader->marked = false;
    }
    if (element->traits & (BLOCK | LINE))
        break_line(reader, element->traits & BLOCK);
    if (element->traits & LIST)
        reader->lists = tag->closing ? reader->lists - (reader->lists > 0) : reader->lists + 1;
    if (tag->closing || !*element->before)
        return;
    for (size_t i = 1; view_is_caseless(tag->name, "li") && i < reader->lists && i < MAX_INDENT; i++)
        buf_append_string(&reader->text, "  ");
    buf_append_string(&reader->text, element->before);
    reader->marked = true;
}

/* Whether the tag belongs to the element that is being dropped. One that needs no end tag also ends at the next of its
 * name, and with the block around it. */
static bool is_hidden(struct reader *reader, const struct tag *tag, unsigned traits)
{
    bool namesake = same_name(tag->name, reader->hiding);
    bool block = (traits & (BLOCK | LINE)) && !(traits & (UNCLOSED | EMPTY));
    if (reader->hiding_unclosed && reader->hiding_depth == 1 && (namesake || (block && tag->closing))) {
        reader->hiding_depth = 0;
        return namesake && tag->closing;
    }
    if (!reader->hiding_depth)
        return false;
    if ((reader->hiding_unclosed ? block : namesake) && !tag->self_closing)
        reader->hiding_depth = tag->closing ? reader->hiding_depth - 1 : reader->hiding_depth + 1;
    return true;
}

static void read_tag(struct reader *reader)
{
    struct tag tag = take_tag(&reader->rest);
    const struct element *element = NULL;
    for (size_t i = 0; !element && i < COUNT_OF(elements); i++)
        if (view_is_caseless(tag.name, elements[i].name))
            element = &elements[i];
    unsigned traits = element ? element->traits : 0;
    if ((traits & RAW) && !tag.closing) {
        skip_raw_text(&reader->rest, tag.name);
        return;
    }
    if (is_hidden(reader, &tag, traits))
        return;
    if (!tag.closing && (tag.hidden || (traits & DROPPED))) {
        reader->hiding = tag.name;
        reader->hiding_unclosed = traits & UNCLOSED;
        reader->hiding_depth = !(traits & EMPTY) && !tag.self_closing;
    } else if (element) {
        put_element(reader, &tag, element);
    } else if (view_is_caseless(tag.name, "a") && !reader->preformatted) {
        put_anchor(reader, &tag);
    }
}

static void read_character(struct reader *reader)
{
    struct buf *text = &reader->text;
    if (reader->hiding_depth) {
        reader->rest = view_from(reader->rest, 1);
    } else if (!reader->preformatted && skip_one(&reader->rest, " \t\r\n\f")) {
        if (text->len && !is_among(text->data[text->len - 1], " \n"))
            buf_append_byte(text, ' ');
    } else {
        move_character(text, &reader->rest);
        reader->marked = false;
    }
}

void html_to_text(struct buf *out, struct view html, const struct url *base)
{
    struct reader reader = {.rest = html, .base = base};
    while (reader.rest.len && reader.text.len < MAX_TEXT) {
        int next = reader.rest.len > 1 && *reader.rest.data == '<' ? ascii_lower(reader.rest.data[1]) : 0;
        if (next == '!' || next == '?')
            skip_past(&reader.rest, view_starts(reader.rest, "<!--") ? VIEW("-->") : VIEW(">"));
        else if (next == '/' || (next >= 'a' && next <= 'z'))
            read_tag(&reader);
        else
            read_character(&reader);
    }
    buf_append(out, view_trim(buf_view(&reader.text)));
    if (reader.rest.len)
        buf_append_string(out, "\n[The rest of the page is too long to convert.]");
    buf_free(&reader.text);
    buf_free(&reader.link);
}
