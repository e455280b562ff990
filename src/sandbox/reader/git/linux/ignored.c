/* Matches names against the work tree's ignore files. It needs no repository, and reads each folder's file once. */
#include "core/base/map.h"
#include "core/decide/policy/glob.h"
#include "core/os/file.h"
#include "sandbox/reader/git/linux/jobs.h"

#include <stdlib.h>
#include <sys/stat.h>

struct folder {
    const struct folder *parent;
    size_t length; /* of its name, with the slash */
    struct globs globs;
    bool ignored;
};

static void folder_free(void *value)
{
    struct folder *folder = value;
    globs_free(&folder->globs);
    free(folder);
}

/* As in git, a file that is a link or cannot be read ignores nothing. */
static void load(struct folder *folder, const char *path)
{
    AUTO_BUF struct buf text = {0};
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && file_read(&text, path, MIB(1), NULL))
        globs_add_lines(&folder->globs, buf_view(&text));
}

static bool is_ignored(const struct folder *folder, struct view name, bool is_folder)
{
    if (folder->ignored)
        return true;
    for (; folder; folder = folder->parent) {
        enum glob_match match = globs_match(&folder->globs, view_from(name, folder->length), is_folder);
        if (match != GLOB_NONE)
            return match == GLOB_MATCHED;
    }
    return false;
}

/* The folder that holds `name`, or the first ignored one above that. */
static const struct folder *descend(struct map *folders, const struct folder *folder, struct view name)
{
    for (size_t end = 0; end < name.len && !folder->ignored; end++) {
        if (name.data[end] != '/')
            continue;
        struct view path = view_slice(name, 0, end);
        void **slot = map_slot(folders, path);
        if (!*slot) {
            struct folder *inner = memory_new(1, sizeof *inner);
            *inner = (struct folder){.parent = folder, .length = end + 1, .ignored = is_ignored(folder, path, true)};
            AUTO_FREE char *file = string_format("%.*s/.gitignore", VIEW_ARGS(path));
            load(inner, file);
            *slot = inner;
        }
        folder = *slot;
    }
    return folder;
}

bool ignored_answer(struct buf *out, const struct query *query)
{
    struct view fields = query->fields;
    struct view common;
    if (!field_next(&fields, &common))
        return false;
    AUTO_FREE char *exclude = string_format("%.*s/info/exclude", VIEW_ARGS(common));
    struct folder top = {0};
    struct map folders = {0};
    load(&top, exclude);
    load(&top, ".gitignore");
    for (struct view name; field_next(&fields, &name);) {
        bool is_folder = view_ends(name, "/");
        name.len -= is_folder;
        buf_append_byte(out, is_ignored(descend(&folders, &top, name), name, is_folder) ? '1' : '0');
    }
    map_free(&folders, folder_free);
    globs_free(&top.globs);
    return true;
}
