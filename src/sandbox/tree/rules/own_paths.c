#include "sandbox/tree/rules/own_paths.h"

#include "core/decide/policy/contents.h"
#include "core/os/file.h"
#include "core/store/layers.h"
#include "sandbox/tree/context/skill_files.h"
#include "sandbox/tree/rules/path_names.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How many levels of each folder are looked at. */
enum { STATE_LEVELS = 1, PIN_LEVELS = 2, THEME_LEVELS = 1, SKILL_LEVELS = 2, WORKSPACE_LEVELS = 200 };

enum own_kind {
    OWN_PLAIN,
    OWN_SECRET,
    OWN_SKILL, /* Holdfast follows no link within a skill's folder that leads out of it */
};

/* A file with several names, some of which may be in the workspace. */
struct linked_file {
    dev_t device;
    ino_t inode;
    enum own_kind kind;
};

struct own_search {
    struct path_rules *rules;
    const struct layout *layout;
    struct linked_file *linked;
    size_t linked_count;
};

static struct strings *own_paths_list_for(const struct own_search *search, enum own_kind kind)
{
    return kind == OWN_SECRET ? &search->rules->own : &search->rules->sealed;
}

/* A sandbox masks only names that exist in the workspace, so it is told of the rest. */
static void own_paths_note_for_commands(struct own_search *search, const char *path, enum own_kind kind)
{
    AUTO_FREE char *real = path_names_follow(&search->rules->sealed, search->layout, path);
    if (!real)
        return;
    AUTO_STRINGS struct strings names = {0};
    layout_add_name(&names, search->layout, real);
    if (!names.count && kind == OWN_SECRET)
        strings_add(&search->rules->secrets_outside, real);
    /* Only root's machine policy counts, and the sandbox masks the whole of a denied folder. */
    if (!names.count || access(real, F_OK) == 0 || string_equal(path, LAYERS_MACHINE_POLICY) ||
        path_classify(search->rules, names.items[0], true, NULL) == PATH_DENIED)
        return;
    strings_add(kind == OWN_SKILL ? &search->rules->absent_folders : &search->rules->absent_files, real);
}

static void own_paths_protect_place(struct own_search *search, const char *path, enum own_kind kind)
{
    AUTO_FREE char *real = path_names_follow(&search->rules->sealed, search->layout, path);
    if (!real)
        return;
    if (!path_within(search->layout->roots[0].path, real))
        layout_add_name(own_paths_list_for(search, kind), search->layout, real);
    else if (kind == OWN_SKILL)
        search->rules->within_skill = true;
    else
        strings_add(own_paths_list_for(search, kind), "");
}

static void own_paths_protect_path(struct own_search *search, const char *path, enum own_kind kind)
{
    own_paths_note_for_commands(search, path, kind);
    own_paths_protect_place(search, path, kind);
}

static bool own_paths_is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* Notes `path` if it has hard links, and protects where the links in the `levels` below it lead. */
static void own_paths_protect_content(struct own_search *search, const char *path, enum own_kind kind, int levels)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    if (S_ISREG(status.st_mode) && status.st_nlink > 1)
        *ARRAY_PUSH(search->linked, search->linked_count) = (struct linked_file){status.st_dev, status.st_ino, kind};
    AUTO_STRINGS struct strings names = {0};
    if (!levels || !S_ISDIR(status.st_mode) || !folder_list(&names, path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *entry = string_format("%s/%s", path, names.items[i]);
        bool link = own_paths_is_link(entry);
        if (names.items[i][0] == '.' || (link && kind == OWN_SKILL))
            continue;
        if (link)
            own_paths_protect_path(search, entry, kind);
        own_paths_protect_content(search, entry, kind, levels - 1);
    }
}

static void own_paths_protect_own(struct own_search *search, const char *folder, const char *name, enum own_kind kind,
                                  int levels)
{
    AUTO_FREE char *path = name ? string_format("%s/%s", folder, name) : string_copy(folder);
    own_paths_protect_path(search, path, kind);
    own_paths_protect_content(search, path, kind, levels);
}

static void own_paths_protect_config(struct own_search *search, const struct own_config *config,
                                     const struct folders *folders)
{
    own_paths_protect_own(search, folders->config, "config.json", config->may_hold_secret ? OWN_SECRET : OWN_PLAIN, 0);
    own_paths_protect_own(search, folders->config, "themes", OWN_PLAIN, THEME_LEVELS);
    for (size_t i = 0; i < config->key_files.count; i++)
        own_paths_protect_own(search, config->key_files.items[i], NULL, OWN_SECRET, 0);
}

static void own_paths_protect_policies(struct own_search *search)
{
    AUTO_STRINGS struct strings files = {0};
    strings_add(&files, LAYERS_MACHINE_POLICY);
    policy_list_files(&files, search->rules->policy);
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *path = string_format("%s%s", files.items[i][0] == '/' ? "" : "./", files.items[i]);
        own_paths_protect_own(search, path, NULL, OWN_PLAIN, 0);
    }
}

static void own_paths_protect_skills(struct own_search *search, const char *home)
{
    for (size_t i = 0; i < SKILL_SHELF_COUNT; i++) {
        AUTO_FREE char *shelf = string_format("%s/%s", home, skill_shelves[i]);
        AUTO_STRINGS struct strings names = {0};
        own_paths_protect_path(search, shelf, OWN_SKILL);
        if (!folder_list(&names, shelf, NULL))
            continue;
        for (size_t skill = 0; skill < names.count; skill++) {
            AUTO_FREE char *path = string_format("%s/%s", shelf, names.items[skill]);
            if (own_paths_is_link(path))
                own_paths_protect_path(search, path, OWN_SKILL);
            own_paths_protect_content(search, path, OWN_SKILL, SKILL_LEVELS);
        }
    }
}

/* A hard link cannot be followed, so the workspace is searched for it. Few people have one, and only they wait. */
static void own_paths_protect_hard_links(struct own_search *search, int parent, const char *leaf, const char *path,
                                         int levels)
{
    AUTO_FD int folder = openat(parent, leaf, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !levels || !fd_list(&names, folder, path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        if (fstatat(folder, names.items[i], &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        AUTO_FREE char *entry = string_format("%s/%s", string_equal(path, "/") ? "" : path, names.items[i]);
        if (S_ISDIR(status.st_mode))
            own_paths_protect_hard_links(search, folder, names.items[i], entry, levels - 1);
        for (size_t file = 0; status.st_nlink > 1 && file < search->linked_count; file++)
            if (search->linked[file].inode == status.st_ino && search->linked[file].device == status.st_dev)
                layout_add_name(own_paths_list_for(search, search->linked[file].kind), search->layout, entry);
    }
}

void own_paths_protect(struct path_rules *rules, const struct own_config *config, const struct folders *folders,
                       const struct layout *layout)
{
    struct own_search search = {.rules = rules, .layout = layout};
    /* The sandbox creates and covers these two by itself. */
    own_paths_protect_place(&search, folders->config, OWN_SECRET);
    own_paths_protect_place(&search, folders->state, OWN_SECRET);
    own_paths_protect_config(&search, config, folders);
    own_paths_protect_content(&search, folders->state, OWN_SECRET, STATE_LEVELS);
    own_paths_protect_own(&search, folders->state, "mcp-pins", OWN_SECRET, PIN_LEVELS);
    own_paths_protect_policies(&search);
    own_paths_protect_skills(&search, folders->home);
    for (size_t i = 0; search.linked_count && i < layout->root_count; i++)
        own_paths_protect_hard_links(&search, AT_FDCWD, layout->roots[i].path, layout->roots[i].path, WORKSPACE_LEVELS);
    free(search.linked);
}

static void own_paths_add_missing(struct strings *list, const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        if (!strings_contain(list, more->items[i]))
            strings_add(list, more->items[i]);
}

void own_paths_renew(struct path_rules *rules, const struct own_config *config, const struct folders *folders,
                     const struct layout *layout)
{
    struct path_rules now = {.policy = rules->policy};
    own_paths_protect(&now, config, folders, layout);
    own_paths_add_missing(&rules->own, &now.own);
    own_paths_add_missing(&rules->sealed, &now.sealed);
    path_rules_free(&now);
}
