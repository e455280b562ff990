#include "sandbox/tree/rules/guarded_paths.h"

#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/tree/rules/git_files.h"
#include "sandbox/tree/rules/path_names.h"
#include "sandbox/tree/workspace/git_config.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINK_SEARCH = 2000 };

struct guard_search {
    const struct folders *folders;
    const struct layout *layout;
    struct strings *guarded;
};

static void guard_search_path(const struct guard_search *search)
{
    const struct layout *layout = search->layout;
    struct view rest = view_of(getenv("PATH"));
    struct view entry;
    while (view_split(&rest, ':', &entry)) {
        AUTO_FREE char *path = git_config_locate(entry, search->folders->home, view_of(layout->roots[0].path));
        path_names_add(search->guarded, layout, path);
    }
}

/* The next start runs these programs outside any sandbox, and trusts these certificates with its keys. They are often
 * the output of a build or of a package manager, so they are not sealed. */
static void guard_holdfast(const struct guard_search *search)
{
    AUTO_FREE char *prefix = program_prefix();
    AUTO_FREE char *program = prefix ? string_format("%s/bin/holdfast", prefix) : NULL;
    if (program)
        path_names_add(search->guarded, search->layout, program);
    if (search->folders->helpers)
        path_names_add(search->guarded, search->layout, search->folders->helpers);
    if (search->folders->data)
        path_names_add(search->guarded, search->layout, search->folders->data);
    static const char *const variables[] = {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        struct view rest = view_of(getenv(variables[i]));
        for (struct view entry; view_split(&rest, ':', &entry);) {
            AUTO_FREE char *path = view_copy(entry);
            if (*path)
                path_names_add(search->guarded, search->layout, path);
        }
    }
}

/* A hook is often a link to a tracked script. */
static void guard_hooks(const struct guard_search *search, const char *folder)
{
    path_names_add(search->guarded, search->layout, folder);
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings hooks = {0};
    if (fd < 0 || !fd_list(&hooks, fd, folder, NULL))
        return;
    for (size_t i = 0; i < hooks.count; i++) {
        AUTO_FREE char *path = string_format("%s/%s", folder, hooks.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
            path_names_add(search->guarded, search->layout, path);
    }
}

static void guard_git_files(const struct guard_search *search)
{
    CLEANUP(git_files_free) struct git_files files = git_files_find(search->folders, search->layout);
    for (size_t i = 0; i < files.hooks.count; i++)
        guard_hooks(search, files.hooks.items[i]);
    for (size_t i = 0; i < files.configs.count; i++)
        path_names_add(search->guarded, search->layout, files.configs.items[i]);
}

/* Adds each step of a chain of links, whose last target need not exist. */
static void guard_add_targets(struct strings *names, const struct layout *layout, const char *link)
{
    AUTO_FREE char *path = string_copy(link);
    char target[PATH_MAX];
    ssize_t length = 0;
    for (int hop = 0; hop < PATH_NAMES_MAX_LINKS && (length = readlink(path, target, sizeof target)) > 0; hop++) {
        int kept = target[0] == '/' ? 0 : (int)(strrchr(path, '/') - path + 1);
        AUTO_FREE char *next = string_format("%.*s%.*s", kept, path, (int)length, target);
        path_names_add(names, layout, next);
        string_replace(&path, next);
    }
}

static void guard_search_links(struct path_rules *rules, const struct layout *layout, const char *folder,
                               size_t *budget)
{
    AUTO_FD int fd = openat(layout->roots[0].fd, *folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings entries = {0};
    AUTO_STRINGS struct strings below = {0};
    if (fd < 0 || !fd_list(&entries, fd, folder, NULL))
        return;
    for (size_t i = 0; i < entries.count && *budget; i++, --*budget) {
        struct stat status;
        if (fstatat(fd, entries.items[i], &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISREG(status.st_mode) ||
            string_equal(entries.items[i], ".git"))
            continue;
        AUTO_FREE char *name = string_format("%s%s%s", folder, *folder ? "/" : "", entries.items[i]);
        enum path_class class = path_classify(rules, name, S_ISDIR(status.st_mode), NULL);
        bool protected = class == PATH_SEALED || class == PATH_GUARDED;
        if (S_ISLNK(status.st_mode) && protected) {
            AUTO_FREE char *path = string_format("%s/%s", layout->roots[0].path, name);
            guard_add_targets(class == PATH_SEALED ? &rules->sealed : &rules->guarded, layout, path);
        } else if (S_ISDIR(status.st_mode) && (protected || (!*folder && name[0] == '.'))) {
            strings_add(&below, name);
        }
    }
    for (size_t i = 0; i < below.count; i++)
        guard_search_links(rules, layout, below.items[i], budget);
}

/* A sealed or guarded link passes its class on to its target. Start-up cannot afford the whole tree, so this looks at
 * the top, in the dot folders there, and in the protected folders that those or the machine's settings lead to. */
static void guard_link_targets(struct path_rules *rules, const struct layout *layout)
{
    size_t budget = MAX_LINK_SEARCH;
    guard_search_links(rules, layout, "", &budget);
    for (size_t i = 0; i < rules->guarded.count && budget; i++)
        if (*rules->guarded.items[i])
            guard_search_links(rules, layout, rules->guarded.items[i], &budget);
}

void guarded_paths_protect(struct path_rules *rules, const struct folders *folders, const struct layout *layout)
{
    struct guard_search search = {.folders = folders, .layout = layout, .guarded = &rules->guarded};
    guard_search_path(&search);
    guard_holdfast(&search);
    guard_git_files(&search);
    /* Git directories are guarded by name, and each entry here costs time on every path. */
    for (size_t i = rules->guarded.count; i--;)
        if (string_starts(rules->guarded.items[i], ".git/"))
            strings_remove(&rules->guarded, i);
    guard_link_targets(rules, layout);
}
