#include "ui/text/markup.h"

#include "core/base/utf8.h"

#include <string.h>
#include <utf8proc.h>

enum { MAX_OPENERS = 32, LONGEST_EMPHASIS = 3 };

/* The first two stand for nothing. md4c takes them for letters, so with one just inside each sign it agrees to
 * emphasis that CommonMark would refuse, as in `**Note:**text`. */
enum { AFTER_OPENER = 0x0e, BEFORE_CLOSER, FIRST_PLACEHOLDER };

static const char swapped_signs[] = "*_\\<[|>`.)";

/* Bytes `start` to `end`, all the same sign. */
struct run {
    size_t start, end;
};

struct section {
    struct view source;
    char *shown; /* what md4c is given, byte for byte beside `source` */
    struct run openers[MAX_OPENERS];
    size_t opener_count;
};

bool markup_is_placeholder(uint32_t code)
{
    return code >= AFTER_OPENER && code < FIRST_PLACEHOLDER + strlen(swapped_signs);
}

void markup_restore(struct buf *out, struct view text)
{
    for (size_t i = 0; i < text.len; i++) {
        const char *byte = &text.data[i];
        if (*byte == AFTER_OPENER || *byte == BEFORE_CLOSER)
            continue;
        if (markup_is_placeholder((unsigned char)*byte))
            byte = &swapped_signs[*byte - FIRST_PLACEHOLDER];
        buf_append_byte(out, *byte);
    }
}

static bool is_one_of(uint32_t code, const char *set)
{
    return code && code < 0x80 && strchr(set, (int)code);
}

static bool is_blank(uint32_t code)
{
    return is_one_of(code, " \t\r\n");
}

static bool is_ascii_alphanumeric(uint32_t code)
{
    return (code >= '0' && code <= '9') || (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
}

/* Beyond ASCII, whatever is not punctuation, a symbol or a space. */
static bool is_in_word(uint32_t code)
{
    if (code < 0x80)
        return is_ascii_alphanumeric(code);
    return !is_one_of((unsigned char)*utf8proc_category_string((int32_t)code), "PSZ");
}

/* Beyond either end of the text there is a line end. */
static uint32_t character_at(struct view text, size_t at)
{
    uint32_t code = '\n';
    if (at < text.len)
        utf8_decode(view_from(text, at), &code);
    return code;
}

static uint32_t character_before(struct view text, size_t at)
{
    return at ? character_at(text, utf8_floor(text, at - 1)) : '\n';
}

static size_t span_of(struct view text, const char *set)
{
    size_t count = 0;
    while (count < text.len && is_one_of((unsigned char)text.data[count], set))
        count++;
    return count;
}

static bool holds_one_of(struct view text, const char *set)
{
    for (; *set; set++)
        if (view_find_byte(text, *set) != NOT_FOUND)
            return true;
    return false;
}

static struct run run_at(struct view text, size_t at)
{
    return (struct run){at, at + span_of(view_from(text, at), (const char[]){text.data[at], 0})};
}

static char placeholder_for(char sign)
{
    return (char)(FIRST_PLACEHOLDER + (strchr(swapped_signs, sign) - swapped_signs));
}

static void treat_as_text(const struct section *section, size_t at)
{
    section->shown[at] = placeholder_for(section->source.data[at]);
}

static void treat_as_markup(const struct section *section, struct run run)
{
    memcpy(section->shown + run.start, section->source.data + run.start, run.end - run.start);
}

/* Where the code span that opens at `at` ends; or where its backticks do, if nothing closes it. */
static size_t code_span_end(struct view text, size_t at)
{
    struct run opener = run_at(text, at);
    for (at = opener.end; at < text.len;) {
        struct run run = text.data[at] == '`' ? run_at(text, at) : (struct run){at, at + 1};
        if (text.data[at] == '`' && run.end - run.start == opener.end - opener.start)
            return run.end;
        at = run.end;
    }
    return opener.end;
}

bool markup_is_table_rule(struct view line)
{
    return view_count_byte(line, '|') && view_count_byte(line, '-') && span_of(line, "|-: \t\r\n") == line.len;
}

/* md4c drops the cells of a row beyond those of the rule, so further bars become text of the last cell. Only here
 * is a backslash markup, since there is no other way to write a bar. */
static void protect_row(const struct section *section, struct view row, struct view rule)
{
    size_t start = (size_t)(row.data - section->source.data);
    size_t separators = view_count_byte(view_slice(rule, 1, rule.len - 1), '|');
    for (size_t at = 0, code_end = 0; at < row.len; at++) {
        if (row.data[at] == '`' && at >= code_end)
            code_end = code_span_end(row, at);
        if (row.data[at] != '|' || !at)
            continue;
        bool escaped = row.data[at - 1] == '\\';
        if (escaped && at >= code_end)
            treat_as_markup(section, (struct run){start + at - 1, start + at});
        else if (at < code_end || (!separators && at + 1 < row.len))
            treat_as_text(section, start + at);
        else if (separators)
            separators--;
    }
}

/* Returns the line without the marks of its quotes. `>=`, `>out` and `>>>` begin no quote. */
static struct view protect_line_start(const struct section *section, struct view line)
{
    bool quoted = false;
    while (view_starts(line = view_trim(line), ">")) {
        if (!is_blank(character_at(line, 1))) {
            treat_as_text(section, (size_t)(line.data - section->source.data));
            break;
        }
        quoted = true;
        line = view_from(line, 1);
    }
    /* Within a quote, md4c would number a list's items anew. */
    size_t digits = span_of(line, "0123456789");
    if (quoted && digits && is_one_of(character_at(line, digits), ".)"))
        treat_as_text(section, (size_t)(line.data - section->source.data) + digits);
    return line;
}

static void protect_lines(struct section *section)
{
    struct view above = {0};
    struct view rule = {0};
    for (struct view rest = section->source, line; view_split(&rest, '\n', &line); above = line) {
        line = protect_line_start(section, line);
        if (!line.len) {
            rule.len = 0;
        } else if (rule.len) {
            protect_row(section, line, rule);
        } else if (above.len && markup_is_table_rule(line)) {
            rule = line;
            protect_row(section, above, rule);
        }
    }
}

/* Chinese and Japanese put no space around a word. */
static bool is_wide_letter(uint32_t code)
{
    return is_in_word(code) && utf8proc_charwidth((int32_t)code) == 2;
}

/* What may stand beside the emphasis of a single sign: not the rest of a name, a path or a quoted pattern. */
static bool is_word_edge(uint32_t code, const char *punctuation)
{
    return is_blank(code) || is_one_of(code, punctuation) || is_wide_letter(code) ||
           (code >= 0x80 && !is_in_word(code));
}

/* No operand of `**` ends like a label, a quotation or a code span, so there bold may end before anything. */
static bool ends_label(uint32_t code)
{
    return is_one_of(code, ":`") || (code >= 0x80 && !is_in_word(code));
}

static bool is_strong(struct view text, struct run run)
{
    return text.data[run.start] == '*' && run.end - run.start > 1;
}

static bool may_open(struct view text, struct run run)
{
    uint32_t before = character_before(text, run.start);
    uint32_t after = character_at(text, run.end);
    if (is_blank(after) || is_one_of(after, ")]},"))
        return false;
    if (!is_strong(text, run))
        return is_word_edge(before, "([|") || view_ends(view_slice(text, 0, run.start), "**");
    if (is_wide_letter(after))
        return true;
    return !is_ascii_alphanumeric(before) && !is_one_of(before, ")]\\") && (before != '/' || is_in_word(after));
}

static bool may_close(struct view text, struct run run)
{
    uint32_t before = character_before(text, run.start);
    uint32_t after = character_at(text, run.end);
    if (is_blank(before) || is_one_of(before, "([{\\"))
        return false;
    if (!is_strong(text, run))
        return is_word_edge(after, ")]|,;:!?") || view_starts(view_from(text, run.end), "**") ||
               (after == '.' && !is_in_word(character_at(text, run.end + 1)));
    return ends_label(before) || (!is_one_of(after, "([{0123456789") && (after != '/' || is_in_word(before)));
}

/* How many characters `text` has, if it is one word with no sign in it; else 0. */
static size_t bare_word_length(struct view text)
{
    size_t count = 0;
    for (uint32_t code; text.len; count++) {
        text = view_from(text, utf8_decode(text, &code));
        if (!is_in_word(code))
            return 0;
    }
    return count;
}

static bool leaves_bracket_open(struct view text)
{
    size_t depth = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '(')
            depth++;
        else if (text.data[i] == ')' && depth)
            depth--;
    }
    return depth > 0;
}

/* Whether what lies between the two is prose, and not the middle of a pattern, a name or an expression. Signs that
 * touch a letter outside them may be operators, so they enclose only a bare word or a bold label. */
static bool encloses_prose(const struct section *section, struct run opener, struct run closer)
{
    struct view inside = view_slice(section->source, opener.end, closer.start);
    uint32_t first = character_at(inside, 0);
    uint32_t last = character_before(inside, inside.len);
    uint32_t after = character_at(section->source, closer.end);
    bool one_word = !holds_one_of(inside, " \t\n");
    if (leaves_bracket_open(inside))
        return false;
    if (is_strong(section->source, opener)) {
        if (is_ascii_alphanumeric(after))
            return bare_word_length(inside) || ends_label(last);
        if (view_starts(inside, "/"))
            return !view_ends(inside, "/") && !holds_one_of(inside, "*");
        return one_word || !view_ends(inside, "/");
    }
    /* Emphasis within it has been found already, and is no longer swapped. */
    char sign = section->source.data[opener.start];
    const char swapped[] = {placeholder_for(sign), '\n', 0};
    if (holds_one_of((struct view){section->shown + opener.end, inside.len}, swapped))
        return false;
    /* `_start_` and `_id to id_` cannot be told from names. */
    if (sign == '_' && is_ascii_alphanumeric(first) && is_ascii_alphanumeric(last))
        return false;
    if (is_in_word(character_before(section->source, opener.start)) || is_in_word(after))
        return bare_word_length(inside) > 1;
    if (one_word && !is_one_of(first, "`*") && (holds_one_of(inside, "_\\") || last == '.'))
        return false;
    return (first >= 0x80 || is_in_word(first) || is_one_of(first, "\"'([`*")) &&
           (last >= 0x80 || is_in_word(last) || is_one_of(last, "\"')`*.!?:%"));
}

/* A run closes the nearest one like it, or else may open. */
static void pair_emphasis(struct section *section, struct run run)
{
    struct view text = section->source;
    size_t length = run.end - run.start;
    for (size_t i = may_close(text, run) ? section->opener_count : 0; i--;) {
        struct run opener = section->openers[i];
        if (!view_equal(view_slice(text, opener.start, opener.end), view_slice(text, run.start, run.end)))
            continue;
        section->opener_count = i;
        if (!encloses_prose(section, opener, run))
            break;
        treat_as_markup(section, opener);
        treat_as_markup(section, run);
        section->shown[opener.end - 1] = AFTER_OPENER;
        section->shown[run.start] = BEFORE_CLOSER;
        return;
    }
    if (length <= LONGEST_EMPHASIS && section->opener_count < MAX_OPENERS && may_open(text, run))
        section->openers[section->opener_count++] = run;
}

static bool is_address(struct view text)
{
    return holds_one_of(text, "./#") && !holds_one_of(text, " \t\n\"'`*\\[]<>|$^") &&
           view_find(text, VIEW("::")) == NOT_FOUND;
}

static bool is_web_address(struct view text)
{
    return (view_starts(text, "http://") || view_starts(text, "https://")) && is_address(text);
}

/* The target of `[words](target "title")` or of an image, if it is an address or a path; else empty. */
static struct view link_target(struct view text, size_t at)
{
    uint32_t before = character_before(text, at - (character_before(text, at) == '!'));
    struct view rest = view_from(text, at + 1);
    size_t words = view_find_byte(rest, ']');
    if (!words || words == NOT_FOUND || character_at(rest, words + 1) != '(')
        return VIEW("");
    rest = view_from(rest, words + 2);
    struct view target = view_slice(rest, 0, size_min(view_find_byte(rest, ')'), view_find(rest, VIEW(" \""))));
    bool follows_code = is_ascii_alphanumeric(before) || is_one_of(before, ".)]/\\");
    return target.len < rest.len && (follows_code ? is_web_address(target) : is_address(target)) ? target : VIEW("");
}

/* A bracket is markup in a task's box, in a link and around a web address. md4c takes no placeholder in a target. */
static void judge_bracket(const struct section *section, size_t at)
{
    struct view rest = view_from(section->source, at);
    struct view target = view_slice(rest, 1, view_find_byte(rest, '>'));
    if (view_starts(rest, "["))
        target = link_target(section->source, at);
    else if (!is_web_address(target))
        return;
    if (target.len || view_starts(rest, "[ ] ") || view_starts(rest, "[x] ") || view_starts(rest, "[X] "))
        treat_as_markup(section, (struct run){at, at + 1});
    if (target.len)
        memcpy(section->shown + (target.data - section->source.data), target.data, target.len);
}

/* Whether the backslash ends a line of prose. That of a command follows a space, and that of a path is not alone. */
static bool is_line_break(struct view text, size_t at)
{
    if (!is_one_of(character_at(text, at + 1), "\r\n"))
        return false;
    for (size_t i = at; i && text.data[i - 1] != '\n'; i--)
        if (text.data[i - 1] == '\\')
            return false;
    while (is_one_of(character_before(text, at), "*.!?"))
        at--;
    return is_ascii_alphanumeric(character_before(text, at)) || character_before(text, at) >= 0x80;
}

static void find_markup(struct section *section)
{
    struct view text = section->source;
    for (size_t at = 0; at < text.len;) {
        struct run run = {at, at + 1};
        if (text.data[at] == '`' && character_before(text, at) == '\\') {
            treat_as_text(section, at);
        } else if (text.data[at] == '`') {
            run.end = code_span_end(text, at);
        } else if (text.data[at] == '*' || text.data[at] == '_') {
            run = run_at(text, at);
            /* Between blanks it can only be a bullet or a rule. */
            if (is_blank(character_before(text, at)) && is_blank(character_at(text, run.end)))
                treat_as_markup(section, run);
            else
                pair_emphasis(section, run);
        } else if (text.data[at] == '[' || text.data[at] == '<') {
            judge_bracket(section, at);
        } else if (text.data[at] == '\\' && is_line_break(text, at)) {
            treat_as_markup(section, run);
        }
        at = run.end;
    }
}

void markup_protect(struct buf *out, struct view source)
{
    if (!source.len)
        return;
    AUTO_BUF struct buf shown = {0};
    buf_append(&shown, source);
    struct section section = {.source = source, .shown = shown.data};
    for (size_t at = 0; at < source.len; at++)
        if (is_one_of((unsigned char)source.data[at], "*_\\<["))
            treat_as_text(&section, at);
    protect_lines(&section);
    find_markup(&section);
    for (size_t at = 0; at < source.len; at++) {
        if (shown.data[at] == AFTER_OPENER)
            buf_append_byte(out, source.data[at]);
        buf_append_byte(out, shown.data[at]);
        if (shown.data[at] == BEFORE_CLOSER)
            buf_append_byte(out, source.data[at]);
    }
}
