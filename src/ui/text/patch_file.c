#include "ui/text/patch_file.h"

#include "core/base/digest.h"

#include <git2.h>

enum { SHA1_HEX = 40, BINARY_LINE_BYTES = 52 };

/* As a C string if it has anything but plain ASCII, which git reads back byte for byte. */
static void patch_file_write_name(struct buf *out, const char *side, struct view path)
{
    AUTO_BUF struct buf name = {0};
    for (size_t i = 0; i < path.len; i++) {
        unsigned char byte = (unsigned char)path.data[i];
        if (byte < ' ' || byte > '~')
            buf_format(&name, "\\%03o", byte);
        else
            buf_format(&name, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
    }
    const char *quote = name.len != path.len || view_find_byte(path, ' ') != NOT_FOUND ? "\"" : "";
    buf_format(out, "%s%s/%s%s", quote, side, buf_string(&name), quote);
}

static void patch_file_write_side(struct buf *out, const char *side, const struct patch_file *file, bool absent)
{
    if (absent)
        buf_append_string(out, "/dev/null");
    else
        patch_file_write_name(out, side, file->path);
}

static bool patch_file_write_id(struct buf *out, const struct patch_side *side, bool sha256)
{
    git_oid id;
    char hex[SHA1_HEX + 1];
    if (side->mode == PATCH_ABSENT) {
        buf_format(out, "%0*d", sha256 ? DIGEST_HEX : SHA1_HEX, 0);
    } else if (sha256) {
        AUTO_FREE char *heading = string_format("blob %zu", side->bytes.len);
        struct hasher *hasher = hasher_new();
        hasher_add(hasher, view_of(heading));
        hasher_add(hasher, (struct view){"", 1});
        hasher_add(hasher, side->bytes);
        buf_append_string(out, hasher_finish(hasher).hex);
    } else if (git_odb_hash(&id, side->bytes.len ? side->bytes.data : "", side->bytes.len, GIT_OBJECT_BLOB) == 0) {
        buf_append_string(out, git_oid_tostr(hex, sizeof hex, &id));
    } else {
        return false;
    }
    return true;
}

/* Each line starts with a letter for its length. Then four bytes at a time are a number of five digits in base 85. */
static void patch_file_write_binary(struct buf *out, const git_diff_binary_file *side)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "!#$%&()*+-;<=>?@^_`{|}~";
    buf_format(out, "%s %zu\n", side->type == GIT_DIFF_BINARY_DELTA ? "delta" : "literal", side->inflatedlen);
    for (struct view rest = {side->data, side->datalen}; rest.len; rest = view_from(rest, BINARY_LINE_BYTES)) {
        size_t length = size_min(rest.len, BINARY_LINE_BYTES);
        buf_append_byte(out, digits[9 + length]);
        for (size_t at = 0; at < length; at += 4) {
            uint32_t number = 0;
            for (size_t i = at; i < at + 4; i++)
                number = number << 8 | (i < length ? (unsigned char)rest.data[i] : 0U);
            for (uint32_t unit = 85 * 85 * 85 * 85; unit; unit /= 85)
                buf_append_byte(out, digits[number / unit % 85]);
        }
        buf_append_byte(out, '\n');
    }
    buf_append_byte(out, '\n');
}

static int patch_file_on_binary(const git_diff_delta *delta, const git_diff_binary *binary, void *out)
{
    (void)delta;
    buf_append_string(out, "GIT binary patch\n");
    patch_file_write_binary(out, &binary->new_file);
    patch_file_write_binary(out, &binary->old_file);
    return 0;
}

static int patch_file_on_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *out)
{
    (void)delta;
    buf_append(out, (struct view){hunk->header, hunk->header_len});
    return 0;
}

/* A line of any other origin is the whole remark about a missing last newline. */
static int patch_file_on_line(const git_diff_delta *delta, const git_diff_hunk *hunk, const git_diff_line *line,
                              void *out)
{
    (void)delta;
    (void)hunk;
    if (line->origin == GIT_DIFF_LINE_CONTEXT || line->origin == GIT_DIFF_LINE_ADDITION ||
        line->origin == GIT_DIFF_LINE_DELETION)
        buf_append_byte(out, line->origin);
    buf_append(out, (struct view){line->content, line->content_len});
    return 0;
}

static bool patch_file_write_content(struct buf *out, const struct patch_file *file)
{
    struct view before = file->before.bytes;
    struct view after = file->after.bytes;
    bool binary = view_find_byte(before, '\0') != NOT_FOUND || view_find_byte(after, '\0') != NOT_FOUND;
    if (!binary || file->readable) {
        buf_append_string(out, binary ? "Binary files " : "--- ");
        patch_file_write_side(out, "a", file, file->before.mode == PATCH_ABSENT);
        buf_append_string(out, binary ? " and " : "\n+++ ");
        patch_file_write_side(out, "b", file, file->after.mode == PATCH_ABSENT);
        buf_append_string(out, binary ? " differ\n" : "\n");
    }
    git_diff_options options;
    if (git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION) < 0)
        return false;
    options.flags =
        binary ? GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY : GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    return (binary && file->readable) ||
           git_diff_buffers(before.len ? before.data : "", before.len, NULL, after.len ? after.data : "", after.len,
                            NULL, &options, NULL, patch_file_on_binary, patch_file_on_hunk, patch_file_on_line,
                            out) == 0;
}

static bool patch_file_write_one(struct buf *out, const struct patch_file *file)
{
    enum patch_mode before = file->before.mode;
    enum patch_mode after = file->after.mode;
    bool same = view_equal(file->before.bytes, file->after.bytes);
    buf_append_string(out, "diff --git ");
    patch_file_write_name(out, "a", file->path);
    buf_append_byte(out, ' ');
    patch_file_write_name(out, "b", file->path);
    buf_append_byte(out, '\n');
    if (before == PATCH_ABSENT || after == PATCH_ABSENT)
        buf_format(out, "%s file mode %o\n", before == PATCH_ABSENT ? "new" : "deleted", (unsigned)(before | after));
    else if (before != after)
        buf_format(out, "old mode %o\nnew mode %o\n", (unsigned)before, (unsigned)after);
    if (same && before != PATCH_ABSENT && after != PATCH_ABSENT)
        return true;
    buf_append_string(out, "index ");
    bool named = patch_file_write_id(out, &file->before, file->sha256_ids);
    buf_append_string(out, "..");
    named = named && patch_file_write_id(out, &file->after, file->sha256_ids);
    if (before == after)
        buf_format(out, " %o", (unsigned)after);
    buf_append_byte(out, '\n');
    return named && (same || patch_file_write_content(out, file));
}

bool patch_file_write(struct buf *out, const struct patch_file *file, struct error *err)
{
    /* A file that becomes a link, or the reverse, is one removal and one addition. */
    bool retyped = file->before.mode != PATCH_ABSENT && file->after.mode != PATCH_ABSENT &&
                   (file->before.mode == PATCH_LINK) != (file->after.mode == PATCH_LINK);
    struct patch_file removal = *file;
    struct patch_file addition = *file;
    removal.after = addition.before = (struct patch_side){0};
    if (git_libgit2_init() >= 0 &&
        (retyped ? patch_file_write_one(out, &removal) && patch_file_write_one(out, &addition)
                 : patch_file_write_one(out, file)))
        return true;
    const git_error *cause = git_error_last();
    return error_set(err, ERROR_FAILED, "cannot make the patch for %.*s: %s", VIEW_ARGS(file->path),
                     cause ? cause->message : "libgit2 did not start");
}
