#include "core/store/skill_files.h"

#include "core/base/utf8.h"
#include "core/os/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 64, MAX_DESCRIPTION = 1024 };

const char *const skill_shelves[SKILL_SHELF_COUNT] = {".agents/skills", ".claude/skills"};

static bool is_skill_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length && length <= MAX_NAME && !name[length] && *name != '-' && name[length - 1] != '-' &&
           !strstr(name, "--");
}

/* A top-level YAML scalar, plain, quoted or in a block, with its lines joined by spaces. */
static struct view read_value(struct buf *value, struct view matter, const char *key)
{
    struct view line = {0};
    bool found = false;
    while (!found && view_split(&matter, '\n', &line))
        found = view_starts(line, key);
    line = found ? view_trim(view_from(line, strlen(key))) : VIEW("");
    /* A name holds no #, so one there begins a comment. In a description it is more often meant as text. */
    if (string_equal(key, "name:"))
        line = view_slice(line, 0, view_find_byte(line, '#'));
    if (!view_starts(line, "|") && !view_starts(line, ">"))
        buf_append(value, line);
    while (view_split(&matter, '\n', &line) && (view_starts(line, " ") || !view_trim(line).len))
        buf_format(value, " %.*s", VIEW_ARGS(view_trim(line)));
    struct view text = view_trim(buf_view(value));
    bool quoted = text.len > 1 && (*text.data == '"' || *text.data == '\'') && text.data[text.len - 1] == *text.data;
    return quoted ? view_slice(text, 1, text.len - 1) : text;
}

bool skill_describe(struct buf *out, const char *name, struct view text, struct error *err)
{
    size_t end = view_find(text, VIEW("\n---"));
    if (!view_starts(text, "---") || end == NOT_FOUND)
        return error_set(err, ERROR_INVALID, "SKILL.md must begin with a name and a description between lines of ---");
    struct view matter = view_slice(text, 0, end);
    AUTO_BUF struct buf stated = {0};
    AUTO_BUF struct buf joined = {0};
    if (!is_skill_name(name) || !view_is(read_value(&stated, matter, "name:"), name))
        return error_set(err, ERROR_INVALID,
                         "its name must be that of its folder: up to %d of a-z, 0-9 and single inner hyphens",
                         MAX_NAME);
    struct view description = read_value(&joined, matter, "description:");
    if (!description.len)
        return error_set(err, ERROR_INVALID, "it has no description");
    size_t length = 0;
    uint32_t code = 0;
    for (size_t count = 0; count < MAX_DESCRIPTION && length < description.len; count++)
        length += utf8_decode(view_from(description, length), &code);
    buf_append(out, view_slice(description, 0, length));
    return true;
}

bool skill_shelf_list(struct strings *names, const char *shelf, struct error *err)
{
    AUTO_FD int folder = open(shelf, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? error_errno(err, "cannot open %s", shelf) : fd_list(names, folder, shelf, err);
}

char *skill_file_locate(const char *folder, const char *file, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, file);
    char *real = realpath(path, NULL);
    if (real && string_starts(real, folder) && real[strlen(folder)] == '/')
        return real;
    if (real)
        error_format(err, ERROR_DENIED, "%s leads out of the skill's folder; link the whole folder instead", file);
    else
        error_format(err, ERROR_NOT_FOUND, "the skill has no file %s", file);
    free(real);
    return NULL;
}

bool skill_file_read(struct buf *out, const char *path, struct error *err)
{
    return file_read(out, path, MIB(1), err);
}
