#include "sandbox/tree/context/skill_files.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAME = 64 };

const char *const skill_shelves[SKILL_SHELF_COUNT] = {".agents/skills", ".claude/skills"};

static bool skill_name_is_valid(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length && length <= MAX_NAME && !name[length] && *name != '-' && name[length - 1] != '-' &&
           !strstr(name, "--");
}

/* A top-level YAML scalar, plain, quoted or in a block, with its lines joined by spaces. */
static struct view skill_read_value(struct buf *value, struct view matter, const char *key)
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
    if (!skill_name_is_valid(name) || !view_is(skill_read_value(&stated, matter, "name:"), name))
        return error_set(err, ERROR_INVALID,
                         "its name must be that of its folder: up to %d of a-z, 0-9 and single inner hyphens",
                         MAX_NAME);
    struct view description = skill_read_value(&joined, matter, "description:");
    if (!description.len)
        return error_set(err, ERROR_INVALID, "it has no description");
    buf_append(out, description);
    return true;
}

char *skill_file_locate(const char *folder, const char *file, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, file);
    char *real = realpath(path, NULL);
    if (real && path_within(real, folder) && !string_equal(real, folder))
        return real;
    if (real)
        error_format(err, ERROR_DENIED, "%s leads out of the skill's folder; link the whole folder instead", file);
    else
        error_format(err, ERROR_NOT_FOUND, "the skill has no file %s", file);
    free(real);
    return NULL;
}
