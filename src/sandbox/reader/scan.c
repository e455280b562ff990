#include "sandbox/reader/scan.h"

#include "core/base/encoding.h"
#include "core/base/utf8.h"
#include "core/os/file.h"
#include "sandbox/reader/literals.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>
#include <unistd.h>

enum { MATCH_LIMIT = 5000000, HEAP_LIMIT_KIB = 65536, SHOWN_BYTES = 300, SHOWN_BEFORE = 100 };
#define BLOCK_BYTES KIB(128)
/* A longer line is searched in pieces. */
#define MAX_LINE MIB(16)

struct scanner {
    pcre2_code *code;
    pcre2_code *literals[LITERALS_MAX]; /* a line that holds none of these cannot match */
    size_t literal_count;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    size_t lines_left;
    struct buf pending; /* read and not yet searched; it starts at the start of a line */
    struct buf *out;
    size_t label;
    uint64_t line;
};

/* PCRE2's compiled search for a literal uses vector instructions, with or without case. */
static void compile_literals(struct scanner *scanner, const char *pattern)
{
    struct literals required = literals_required(pattern);
    for (size_t i = 0; i < required.count; i++) {
        int cause;
        size_t offset;
        scanner->literals[i] =
            pcre2_compile((PCRE2_SPTR)required.items[i].bytes, required.items[i].length,
                          PCRE2_LITERAL | (required.caseless ? PCRE2_CASELESS : 0), &cause, &offset, NULL);
        if (!scanner->literals[i])
            return;
        (void)pcre2_jit_compile(scanner->literals[i], PCRE2_JIT_COMPLETE);
    }
    scanner->literal_count = required.count;
}

struct scanner *scanner_new(const char *pattern, size_t max_lines, struct error *err)
{
    int cause;
    size_t offset;
    pcre2_compile_context *options = pcre2_compile_context_create(NULL);
    pcre2_set_newline(options, PCRE2_NEWLINE_ANYCRLF);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_MULTILINE | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C,
                                     &cause, &offset, options);
    pcre2_compile_context_free(options);
    if (!code) {
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(cause, reason, sizeof reason);
        error_format(err, ERROR_INVALID,
                     "the pattern is not a valid regular expression: %s, at offset %zu; put \\ before a special "
                     "character to match it as it is",
                     (const char *)reason, offset);
        return NULL;
    }
    /* Where this fails, matching is interpreted. */
    (void)pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    struct scanner *scanner = memory_new(1, sizeof *scanner);
    *scanner = (struct scanner){.code = code,
                                .limits = pcre2_match_context_create(NULL),
                                .match = pcre2_match_data_create(1, NULL),
                                .lines_left = max_lines};
    pcre2_set_match_limit(scanner->limits, MATCH_LIMIT);
    pcre2_set_heap_limit(scanner->limits, HEAP_LIMIT_KIB);
    pcre2_jit_stack_assign(scanner->limits, NULL, pcre2_jit_stack_create(KIB(32), MIB(8), NULL));
    compile_literals(scanner, pattern);
    return scanner;
}

enum finding { FOUND_NOTHING, FOUND_MATCH, FOUND_LIMIT };

static enum finding scan_find(struct scanner *scanner, struct view text, size_t *start, size_t *end)
{
    int result = pcre2_match(scanner->code, (PCRE2_SPTR)text.data, text.len, 0, 0, scanner->match, scanner->limits);
    if (result < 0)
        return result == PCRE2_ERROR_NOMATCH ? FOUND_NOTHING : FOUND_LIMIT;
    const size_t *span = pcre2_get_ovector_pointer(scanner->match);
    *start = size_min(span[0], span[1]);
    *end = span[1];
    return FOUND_MATCH;
}

static void scan_report(struct scanner *scanner, struct view line, size_t match)
{
    size_t start = line.len > SHOWN_BYTES && match > SHOWN_BEFORE ? utf8_floor(line, match - SHOWN_BEFORE) : 0;
    size_t end = line.len - start > SHOWN_BYTES ? utf8_floor(line, start + SHOWN_BYTES) : line.len;
    buf_format(scanner->out, "%zu:%" PRIu64 ":%s", scanner->label, scanner->line, start ? "[...]" : "");
    buf_append(scanner->out, view_slice(line, start, end));
    buf_append_string(scanner->out, end < line.len ? "[...]\n" : "\n");
    scanner->lines_left--;
}

/* Searches the first line of `rest`, by itself, and takes it off. */
static bool search_line(struct scanner *scanner, struct view *rest)
{
    bool ended = view_find_byte(*rest, '\n') != NOT_FOUND;
    struct view line;
    if (!view_split(rest, '\n', &line))
        return true;
    line.len -= view_ends(line, "\r");
    size_t start;
    size_t end;
    enum finding finding = scan_find(scanner, line, &start, &end);
    if (finding == FOUND_MATCH)
        scan_report(scanner, line, start);
    scanner->line += ended;
    return finding != FOUND_LIMIT;
}

static size_t line_start(struct view text, size_t offset)
{
    while (offset && text.data[offset - 1] != '\n')
        offset--;
    return offset;
}

/* Searches the line that holds `offset`, and takes it off with those before it. */
static bool search_line_at(struct scanner *scanner, struct view *rest, size_t offset)
{
    size_t passed = line_start(*rest, offset);
    scanner->line += view_count_byte(view_slice(*rest, 0, passed), '\n');
    *rest = view_from(*rest, passed);
    return search_line(scanner, rest);
}

/* One call over many lines finds the next candidate far faster than a call for each. That stops paying once a match
 * runs across lines or into a limit. Lines after the last match are counted only if `more` follows. */
static bool search_lines(struct scanner *scanner, struct view rest, bool more)
{
    for (bool skipping = true; rest.len && scanner->lines_left;) {
        size_t start = 0;
        size_t end = 0;
        enum finding finding = skipping ? scan_find(scanner, rest, &start, &end) : FOUND_LIMIT;
        if (finding == FOUND_NOTHING) {
            scanner->line += more ? view_count_byte(rest, '\n') : 0;
            return true;
        }
        skipping = finding == FOUND_MATCH && view_find_byte(view_slice(rest, start, end), '\n') == NOT_FOUND;
        if (!search_line_at(scanner, &rest, start))
            return false;
    }
    return true;
}

/* Where the literal next starts, or the end. After an error it could be anywhere, so the answer is `from`. */
static size_t find_literal(struct scanner *scanner, size_t index, struct view text, size_t from)
{
    int result = pcre2_match(scanner->literals[index], (PCRE2_SPTR)text.data, text.len, from, 0, scanner->match, NULL);
    if (result < 0)
        return result == PCRE2_ERROR_NOMATCH ? text.len : from;
    return pcre2_get_ovector_pointer(scanner->match)[0];
}

/* As search_lines, running the pattern only on the lines that hold a literal. Each literal makes one pass. */
static bool search_candidates(struct scanner *scanner, struct view text, bool more)
{
    size_t next[LITERALS_MAX] = {0};
    for (struct view rest = text; rest.len && scanner->lines_left;) {
        size_t from = text.len - rest.len;
        size_t first = text.len;
        for (size_t i = 0; i < scanner->literal_count; i++) {
            if (next[i] <= from)
                next[i] = find_literal(scanner, i, text, from);
            first = size_min(first, next[i]);
        }
        if (first == text.len) {
            scanner->line += more ? view_count_byte(rest, '\n') : 0;
            break;
        }
        if (!search_line_at(scanner, &rest, first - from))
            return false;
    }
    return true;
}

/* Reads at least another block, unless the file ends. */
static bool scan_fill(struct buf *pending, int fd, bool *more)
{
    for (size_t goal = pending->len + size_max(BLOCK_BYTES, pending->len); *more && pending->len < goal;) {
        size_t wanted = goal - pending->len;
        ssize_t count = read(fd, buf_reserve(pending, wanted), wanted);
        if (count < 0)
            return false;
        buf_commit(pending, (size_t)count);
        *more = count > 0;
    }
    return true;
}

/* Leaves the file's first text in `pending`, as UTF-8 where a byte order mark says what it is. */
static bool scan_begin(struct buf *pending, int fd, bool *more)
{
    buf_truncate(pending, 0);
    if (!scan_fill(pending, fd, more))
        return false;
    buf_consume(pending, pending->len - encoding_unmarked(buf_view(pending)).len);
    if (!encoding_is_utf16(buf_view(pending)))
        return true;
    AUTO_BUF struct buf text = {0};
    if (!fd_read_all(pending, fd, MAX_LINE, "a file", NULL) || !encoding_to_utf8(&text, buf_view(pending), NULL))
        return false;
    buf_truncate(pending, 0);
    buf_append(pending, buf_view(&text));
    *more = false;
    return true;
}

bool scanner_search(struct scanner *scanner, struct buf *out, int fd, size_t label)
{
    struct buf *pending = &scanner->pending;
    bool more = true;
    scanner->out = out;
    scanner->label = label;
    scanner->line = 1;
    if (!scan_begin(pending, fd, &more))
        return false;
    while (scanner->lines_left && view_find_byte(buf_view(pending), '\0') == NOT_FOUND) {
        struct view text = buf_view(pending);
        size_t whole = more ? line_start(text, text.len) : text.len;
        if (!whole && text.len >= MAX_LINE)
            whole = text.len;
        if (!(scanner->literal_count ? search_candidates : search_lines)(scanner, view_slice(text, 0, whole), more))
            return false;
        if (!more)
            break;
        buf_consume(pending, whole);
        if (!scan_fill(pending, fd, &more))
            return false;
    }
    return true;
}
