#include "tools/builtin/patch.h"

#include "core/base/encoding.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 500, MAX_LINES = 500000 };

struct parser {
    struct patch *patch;
    struct view rest;
    size_t number;           /* of the line in hand */
    struct file_patch *file; /* the latest, or NULL */
    struct hunk *hunk;       /* the open one, or NULL */
    size_t blanks;           /* empty lines, which are context only if more of the hunk follows */
    int64_t old_left;        /* by the hunk's header, which may be wrong */
    bool git_header;         /* between "diff --git" and the names or the first hunk */
};

void patch_free(struct patch *patch)
{
    for (struct file_patch *file = patch->files; patch->count; patch->count--, file++) {
        for (size_t i = 0; i < file->count; i++)
            free(file->hunks[i].lines);
        free(file->hunks);
        free(file->path);
        free(file->destination);
    }
    free(patch->files);
    patch->files = NULL;
}

static bool next_line(struct view *rest, struct view *line)
{
    if (!view_split(rest, '\n', line))
        return false;
    line->len -= view_ends(*line, "\r");
    return true;
}

static bool patch_take(struct view *text, const char *prefix)
{
    bool found = view_starts(*text, prefix);
    if (found)
        *text = view_from(*text, strlen(prefix));
    return found;
}

static uint64_t take_number(struct view *text)
{
    size_t length = 0;
    while (length < text->len && text->data[length] >= '0' && text->data[length] <= '9')
        length++;
    uint64_t number = 0;
    bool valid = view_to_number(view_slice(*text, 0, length), &number) && number <= UINT32_MAX;
    *text = view_from(*text, length);
    return valid ? number : 0;
}

/* A file's section may go on under a second heading, and a deletion that an addition follows is a rewrite. */
static bool patch_continues(const struct file_patch *last, enum patch_verb verb, const char *path)
{
    if (!last || !string_equal(last->path, path) || last->destination)
        return false;
    return verb == PATCH_ADD ? last->verb == PATCH_DELETE && !last->count
                             : verb == PATCH_UPDATE && last->verb == PATCH_UPDATE;
}

/* Takes ownership of `path`. */
static struct file_patch *begin_file(struct parser *parser, enum patch_verb verb, char *path)
{
    if (patch_continues(parser->file, verb, path))
        free(parser->file->path);
    else
        parser->file = ARRAY_PUSH(parser->patch->files, parser->patch->count);
    parser->file->verb = verb;
    parser->file->path = path;
    parser->hunk = NULL;
    return parser->file;
}

static void begin_hunk(struct parser *parser)
{
    parser->hunk = ARRAY_PUSH(parser->file->hunks, parser->file->count);
    parser->blanks = 0;
    parser->old_left = 0;
    parser->git_header = false;
}

static void add_line(struct hunk *hunk, char sign, struct view text)
{
    *ARRAY_PUSH(hunk->lines, hunk->count) = (struct patch_line){sign, text};
}

static bool read_hunk_line(struct parser *parser, struct view line, struct error *err)
{
    struct hunk *hunk = parser->hunk;
    if (!line.len) {
        parser->blanks++;
        return true;
    }
    char sign = line.data[0];
    if (view_starts(line, "\\ ") && hunk->count) {
        hunk->old_unended |= hunk->lines[hunk->count - 1].sign != '+';
        hunk->new_unended |= hunk->lines[hunk->count - 1].sign != '-';
        hunk->at_end = true;
        return true;
    }
    bool adding = parser->file->verb == PATCH_ADD;
    if (sign != '+' && (adding || (sign != ' ' && sign != '-')))
        return error_set(err, ERROR_INVALID, "each line of %s",
                         adding ? "a new file must start with +" : "a hunk must start with a space, - or +");
    for (; parser->blanks; parser->blanks--, parser->old_left--)
        add_line(hunk, adding ? '+' : ' ', VIEW(""));
    add_line(hunk, sign, view_from(line, 1));
    parser->old_left -= sign != '+';
    return true;
}

/* "@@ -12,3 +12,4 @@ anything", or "@@" and perhaps a line that the hunk comes after. Several of those may be stacked.
 */
static bool read_hunk_header(struct parser *parser, struct view header, struct error *err)
{
    if (!parser->file)
        return error_set(err, ERROR_INVALID, "this hunk names no file; put \"--- a/PATH\" and \"+++ b/PATH\" first");
    const struct hunk *open = parser->hunk;
    if (!open || (open->count && open->lines[open->count - 1].sign != '@'))
        begin_hunk(parser);
    header = view_trim(header);
    struct view numbers = header;
    if (patch_take(&numbers, "-") && numbers.len && numbers.data[0] >= '0' && numbers.data[0] <= '9') {
        parser->hunk->start = take_number(&numbers);
        parser->old_left = patch_take(&numbers, ",") ? (int64_t)take_number(&numbers) : 1;
        return true;
    }
    if (view_ends(header, "@@"))
        header = view_trim(view_slice(header, 0, header.len - 2));
    if (header.len && !view_is(header, "..."))
        add_line(parser->hunk, '@', header);
    return true;
}

static bool read_envelope_line(struct parser *parser, struct view line, struct error *err)
{
    static const char *const openings[] = {
        [PATCH_UPDATE] = "*** Update File:", [PATCH_ADD] = "*** Add File:", [PATCH_DELETE] = "*** Delete File:"};
    for (size_t verb = 0; verb < COUNT_OF(openings); verb++) {
        if (patch_take(&line, openings[verb])) {
            begin_file(parser, (enum patch_verb)verb, view_copy(view_trim(line)));
            return true;
        }
    }
    struct file_patch *file = parser->file;
    if (file && file->verb == PATCH_UPDATE && !file->destination && patch_take(&line, "*** Move to:")) {
        if (!view_is(view_trim(line), file->path))
            file->destination = view_copy(view_trim(line));
        return true;
    }
    if (parser->hunk && view_is(view_trim(line), "*** End of File")) {
        parser->hunk->at_end = true;
        parser->hunk = NULL;
        return true;
    }
    if (!parser->hunk && !line.len)
        return true;
    if (!file || view_starts(line, "***"))
        return error_set(err, ERROR_INVALID,
                         "expected \"*** Update File: PATH\", \"*** Add File: PATH\" or \"*** Delete File: PATH\"");
    if (patch_take(&line, "@@"))
        return read_hunk_header(parser, line, err);
    if (!parser->hunk)
        begin_hunk(parser);
    return read_hunk_line(parser, line, err);
}

/* A name in a diff: up to a tab, or quoted as git quotes it. */
static char *read_name(struct view text)
{
    text = view_trim(view_slice(text, 0, view_find_byte(text, '\t')));
    if (!patch_take(&text, "\""))
        return view_copy(text);
    AUTO_BUF struct buf name = {0};
    for (size_t at = 0; at < text.len && text.data[at] != '"'; at++) {
        char byte = text.data[at];
        if (byte == '\\' && at + 3 < text.len && text.data[at + 1] >= '0' && text.data[at + 1] <= '3') {
            byte = (char)((text.data[at + 1] & 3) << 6 | (text.data[at + 2] & 7) << 3 | (text.data[at + 3] & 7));
            at += 3;
        } else if (byte == '\\' && at + 1 < text.len) {
            byte = text.data[++at];
            byte = (char)(byte == 't' ? '\t' : byte == 'n' ? '\n' : byte);
        }
        if (!byte)
            return string_copy("");
        buf_append_byte(&name, byte);
    }
    return buf_take(&name);
}

static void read_names(struct parser *parser, struct view old_text, struct view new_text)
{
    AUTO_FREE char *old_name = read_name(old_text);
    AUTO_FREE char *new_name = read_name(new_text);
    bool added = string_equal(old_name, "/dev/null");
    bool deleted = string_equal(new_name, "/dev/null");
    bool prefixed = (added || string_starts(old_name, "a/")) && (deleted || string_starts(new_name, "b/"));
    enum patch_verb verb = added ? PATCH_ADD : deleted ? PATCH_DELETE : PATCH_UPDATE;
    const char *path = added && deleted ? "" : (deleted ? old_name : new_name) + (prefixed ? 2 : 0);
    if (!parser->git_header) {
        begin_file(parser, verb, string_copy(path));
    } else if (!parser->file->destination) {
        parser->file->verb = verb;
        string_replace(&parser->file->path, path);
    }
    parser->git_header = false;
}

/* Names may hold spaces, but unless the file moves they are the same, so the second begins in the middle. */
static void read_git_opening(struct parser *parser, struct view names)
{
    AUTO_FREE char *name = read_name(view_from(names, names.len / 2));
    parser->file = NULL; /* Its verb is still to come, so it continues no other. */
    begin_file(parser, PATCH_UPDATE, string_copy(name + (string_starts(name, "b/") ? 2 : 0)));
    parser->git_header = true;
}

static bool read_git_header(struct file_patch *file, struct view line, struct error *err)
{
    bool added = patch_take(&line, "new file mode ");
    if (added || patch_take(&line, "new mode ")) {
        file->verb = added ? PATCH_ADD : file->verb;
        file->mode = view_is(line, "100755") ? PATCH_MODE_EXECUTABLE : PATCH_MODE_PLAIN;
        return view_starts(line, "100") || error_set(err, ERROR_INVALID, "use shell for a link or a submodule");
    }
    if (patch_take(&line, "deleted file mode ")) {
        file->verb = PATCH_DELETE;
    } else if (patch_take(&line, "rename from ")) {
        free(file->path);
        file->path = read_name(line);
    } else if (patch_take(&line, "rename to ")) {
        free(file->destination);
        file->destination = read_name(line);
    } else if (patch_take(&line, "copy from ")) {
        return error_set(err, ERROR_INVALID, "a patch cannot copy; add the new file with its content");
    }
    return true;
}

static bool read_diff_line(struct parser *parser, struct view line, struct error *err)
{
    struct view rest = parser->rest;
    struct view following = {0};
    /* Removing "-- a" and adding "++ b" looks like a pair of names. The header's count and what follows decide. */
    if (view_starts(line, "--- ") && next_line(&rest, &following) && patch_take(&following, "+++ ") &&
        (!parser->hunk || (view_starts(rest, "@@") && parser->old_left - (int64_t)parser->blanks != 1) ||
         (view_starts(rest, "@@") && (view_starts(following, "b/") || view_starts(following, "/dev/null"))))) {
        read_names(parser, view_from(line, 4), following);
        parser->rest = rest;
        parser->number++;
        return true;
    }
    if (patch_take(&line, "diff --git ")) {
        read_git_opening(parser, line);
        return true;
    }
    if (patch_take(&line, "@@"))
        return read_hunk_header(parser, line, err);
    if (view_starts(line, "Binary files ") || view_starts(line, "GIT binary patch"))
        return error_set(err, ERROR_INVALID, "a patch cannot change a binary file; use shell");
    if (view_starts(line, "diff ") || view_starts(line, "Index: ") ||
        (view_starts(line, "```") && !view_trim(parser->rest).len))
        parser->hunk = NULL;
    if (parser->hunk)
        return read_hunk_line(parser, line, err);
    if (parser->file && (view_starts(line, "+") || view_starts(line, "-")))
        return error_set(err, ERROR_INVALID, "this change is in no hunk; put a line \"@@\" before it");
    return !parser->file || !parser->git_header || read_git_header(parser->file, line, err);
}

static bool check_files(const struct patch *patch, struct error *err)
{
    if (!patch->count)
        return error_set(err, ERROR_INVALID,
                         "the patch names no file. Give a unified diff (\"--- a/PATH\", \"+++ b/PATH\", \"@@\", then "
                         "the lines), or the form that starts with \"*** Begin Patch\"");
    if (patch->count > MAX_FILES)
        return error_set(err, ERROR_LIMIT, "a patch can change at most %d files; split it", MAX_FILES);
    for (size_t i = 0; i < patch->count; i++) {
        const struct file_patch *file = &patch->files[i];
        if (!*file->path || (file->destination && (!*file->destination || file->verb != PATCH_UPDATE)))
            return error_set(err, ERROR_INVALID, "file %zu of the patch has no usable path", i + 1);
        if (file->verb == PATCH_UPDATE && !file->count && !file->destination && !file->mode)
            return error_set(err, ERROR_INVALID, "the patch has no hunk for %s", file->path);
    }
    return true;
}

bool patch_parse(struct patch *patch, struct view text, struct error *err)
{
    if (view_count_byte(text, '\n') > MAX_LINES)
        return error_set(err, ERROR_LIMIT, "a patch can have at most %d lines; split it", MAX_LINES);
    text = encoding_unmarked(text);
    struct parser parser = {.patch = patch, .rest = text};
    bool enveloped = false;
    for (struct view line; next_line(&parser.rest, &line);) {
        parser.number++;
        if (!patch->count && view_is(view_trim(line), "*** Begin Patch")) {
            enveloped = true;
        } else if (enveloped && view_starts(line, "*** End Patch")) {
            if (view_find(parser.rest, VIEW("*** ")) != NOT_FOUND)
                return error_set(err, ERROR_INVALID, "more follows \"*** End Patch\"; put every file before it");
            return check_files(patch, err);
        } else if (!(enveloped ? read_envelope_line : read_diff_line)(&parser, line, err)) {
            return error_prefix(err, "line %zu of the patch", parser.number);
        }
    }
    if (enveloped)
        return error_set(err, ERROR_INVALID, "the patch may be cut short: its last line must be \"*** End Patch\"");
    return check_files(patch, err);
}
