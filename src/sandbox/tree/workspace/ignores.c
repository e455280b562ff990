#include "sandbox/tree/workspace/ignores.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/node.h"

#include <stdlib.h>
#include <string.h>

struct ignore_file {
    char *folder;
    struct globs globs;
};

static void ignores_drop_last(struct ignores *ignores)
{
    struct ignore_file *file = &ignores->files[--ignores->count];
    free(file->folder);
    globs_free(&file->globs);
}

void ignores_free(struct ignores *ignores)
{
    while (ignores->count)
        ignores_drop_last(ignores);
    free(ignores->files);
    free(ignores->entered);
    *ignores = (struct ignores){0};
}

void ignores_add(struct ignores *ignores, struct view text, struct view folder)
{
    struct ignore_file *file = ARRAY_PUSH(ignores->files, ignores->count);
    *file = (struct ignore_file){.folder = view_copy(folder)};
    globs_add_lines(&file->globs, text);
}

/* As in git, a file that is a link or cannot be read ignores nothing. */
static bool ignores_read(struct buf *text, const struct stack *from, const char *relative)
{
    const char *leaf;
    AUTO_FD int parent = stack_parent(from, relative, &leaf);
    AUTO_FD int fd = -1;
    struct stat status;
    return parent >= 0 && regular_open(&fd, &status, parent, leaf, relative, NULL) &&
           fd_read_all(text, fd, MIB(1), relative, NULL);
}

static void ignores_load(struct ignores *ignores, const struct stack *from, const char *relative, struct view folder)
{
    AUTO_BUF struct buf text = {0};
    if (ignores_read(&text, from, relative))
        ignores_add(ignores, buf_view(&text), folder);
}

bool ignores_cover_all_in(const struct stack *root, const char *folder)
{
    AUTO_FREE char *file = string_format("%s/.gitignore", folder);
    AUTO_BUF struct buf text = {0};
    bool all = false;
    if (!ignores_read(&text, root, file))
        return false;
    struct view rest = buf_view(&text);
    for (struct view line; view_split(&rest, '\n', &line);)
        all = view_is(line, "*") || view_is(line, "*\r") || (all && !view_starts(line, "!"));
    return all;
}

void ignores_load_excludes(struct ignores *ignores, const struct layout *layout)
{
    bool apart = layout->root_count > 1;
    const struct stack root = stack_of_real(&layout->roots[apart]);
    ignores_load(ignores, &root, apart ? "info/exclude" : ".git/info/exclude", VIEW(""));
}

static void ignores_load_folder(struct ignores *ignores, const struct stack *root, struct view folder)
{
    AUTO_FREE char *file = string_format("%.*s%s.gitignore", VIEW_ARGS(folder), folder.len ? "/" : "");
    ignores_load(ignores, root, file, folder);
}

void ignores_load_above(struct ignores *ignores, const struct layout *layout, const struct place *start)
{
    if (start->root != 0)
        return;
    const struct stack root = stack_of(&layout->roots[0]);
    ignores_load_excludes(ignores, layout);
    const char *path = start->relative;
    for (const char *end = path; end && *end; end = strchr(end + 1, '/'))
        ignores_load_folder(ignores, &root, (struct view){path, (size_t)(end - path)});
}

void ignores_enter(struct ignores *ignores, const struct stack *folder, const char *name)
{
    ignores_load(ignores, folder, ".gitignore", view_of(name));
}

bool ignores_match(struct ignores *ignores, const char *name, bool folder)
{
    while (ignores->count && !path_below(name, ignores->files[ignores->count - 1].folder))
        ignores_drop_last(ignores);
    for (size_t i = ignores->count; i-- > 0;) {
        const struct ignore_file *file = &ignores->files[i];
        enum glob_match match = globs_match(&file->globs, view_of(path_below(name, file->folder)), folder);
        if (match != GLOB_NONE)
            return match == GLOB_MATCHED;
    }
    return false;
}

bool ignores_cover(struct ignores *ignores, const struct stack *root, const char *name, bool folder)
{
    if (!ignores->entered) {
        ignores_load_folder(ignores, root, VIEW(""));
        ignores->entered = string_copy("");
    }
    while (!path_below(name, ignores->entered) || (*name && string_equal(name, ignores->entered)))
        ignores->entered[path_parent_length(view_of(ignores->entered))] = '\0';
    while (ignores->count && !path_below(ignores->entered, ignores->files[ignores->count - 1].folder))
        ignores_drop_last(ignores);
    for (const char *slash = name + strlen(ignores->entered); *slash && (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *parent = view_copy((struct view){name, (size_t)(slash - name)});
        if (ignores_match(ignores, parent, true))
            return true;
        ignores_load_folder(ignores, root, view_of(parent));
        string_replace(&ignores->entered, parent);
    }
    return ignores_match(ignores, name, folder);
}
