#include "sandbox/tree/workspace/newer.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>

enum { MAX_DEPTH = 100 };

struct newer_search {
    struct changes *files;
    int64_t since_ns;
    bool has_makefile;
};

static bool newer_is_makefile(struct view name)
{
    return view_is_caseless(name, "Makefile") || view_is(name, "GNUmakefile") || view_is(name, "build.ninja") ||
           view_ends(name, ".mk");
}

static void newer_visit(struct newer_search *search, int parent, const char *leaf, const char *path, int depth)
{
    AUTO_FD int folder = beneath_open(parent, leaf, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || depth > MAX_DEPTH || !fd_list(&names, folder, path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct stat status;
        if (string_equal(name, ".git") || string_equal(name, "node_modules") ||
            fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        AUTO_FREE char *inner = path_join(path, name);
        search->has_makefile |= newer_is_makefile(view_of(name));
        if (S_ISDIR(status.st_mode))
            newer_visit(search, folder, name, inner, depth + 1);
        else if (S_ISREG(status.st_mode) && status_modified_ns(&status) > search->since_ns)
            *ARRAY_PUSH(search->files->items, search->files->count) = (struct change){
                .place = {0, string_copy(inner), string_copy(inner), false},
                .before = {.kind = NODE_FILE, .modified_ns = status_modified_ns(&status)},
            };
    }
}

bool workspace_list_newer(struct workspace *workspace, struct changes *files, int64_t since_ns)
{
    struct newer_search search = {.files = files, .since_ns = since_ns};
    newer_visit(&search, workspace->layout.roots[0].fd, "", "", 0);
    return search.has_makefile;
}
