#include "sandbox/tree/workspace/ignores.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/node.h"

#include <stdlib.h>
#include <string.h>

struct ignore_file {
    char *folder;
    struct globs globs;
};

static void drop_last(struct ignores *ignores)
{
    struct ignore_file *file = &ignores->files[--ignores->count];
    free(file->folder);
    globs_free(&file->globs);
}

void ignores_free(struct ignores *ignores)
{
    while (ignores->count)
        drop_last(ignores);
    free(ignores->files);
    ignores->files = NULL;
}

void ignores_add(struct ignores *ignores, struct view text, struct view folder)
{
    struct ignore_file *file = ARRAY_PUSH(ignores->files, ignores->count);
    *file = (struct ignore_file){.folder = view_copy(folder)};
    globs_add_lines(&file->globs, text);
}

/* As in git, a file that is a link or cannot be read ignores nothing. */
static void load(struct ignores *ignores, int from, const char *relative, struct view folder)
{
    AUTO_FD int fd = -1;
    AUTO_BUF struct buf text = {0};
    struct stat status;
    if (regular_open(&fd, &status, from, relative, relative, NULL) && fd_read_all(&text, fd, MIB(1), relative, NULL))
        ignores_add(ignores, buf_view(&text), folder);
}

void ignores_load_above(struct ignores *ignores, const struct layout *layout, const struct place *start)
{
    if (start->root != 0)
        return;
    if (layout->root_count > 1)
        load(ignores, layout->roots[1].fd, "info/exclude", VIEW(""));
    else
        load(ignores, layout->roots[0].fd, ".git/info/exclude", VIEW(""));
    const char *path = start->relative;
    for (const char *end = path; end && *end; end = strchr(end + 1, '/')) {
        struct view folder = {path, (size_t)(end - path)};
        AUTO_FREE char *file = string_format("%.*s%s.gitignore", VIEW_ARGS(folder), folder.len ? "/" : "");
        load(ignores, layout->roots[0].fd, file, folder);
    }
}

void ignores_enter(struct ignores *ignores, int folder, const char *name)
{
    load(ignores, folder, ".gitignore", view_of(name));
}

bool ignores_match(struct ignores *ignores, const char *name, bool folder)
{
    while (ignores->count && !path_below(name, ignores->files[ignores->count - 1].folder))
        drop_last(ignores);
    for (size_t i = ignores->count; i-- > 0;) {
        const struct ignore_file *file = &ignores->files[i];
        enum glob_match match = globs_match(&file->globs, view_of(path_below(name, file->folder)), folder);
        if (match != GLOB_NONE)
            return match == GLOB_MATCHED;
    }
    return false;
}
