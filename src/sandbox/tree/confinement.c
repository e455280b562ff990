#include "sandbox/tree/confinement.h"

#include "core/os/confine/confine.h"
#include "core/os/file.h"
#include "sandbox/tree/context/skill_files.h"
#include "sandbox/tree/git/git_view.h"
#include "sandbox/tree/rules/git_files.h"
#include "sandbox/tree/workspace/git_program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POWERS = POWER_FILES | POWER_READERS };

bool confinement_begin(struct error *err)
{
    return confine_worker(&(struct confinement){.powers = POWERS, .paths_follow = true}, err);
}

static bool confinement_overlaps(const char *real, const char *secret)
{
    AUTO_FREE char *found = realpath(secret, NULL);
    return found && (path_within(real, found) || path_within(found, real));
}

/* A repository's config can name any file, and a skill can be a link to any folder. Neither opens Holdfast's secrets.
 */
static void confinement_add(struct strings *paths, const struct tree *tree, const char *path, mode_t type)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;
    if (!real || stat(real, &status) != 0 || (status.st_mode & S_IFMT) != type)
        return;
    AUTO_FREE char *config = path_join(tree->folders.config, "config.json");
    bool secret = confinement_overlaps(real, tree->folders.state) ||
                  confinement_overlaps(real, tree->folders.scratch) || confinement_overlaps(real, config);
    for (size_t i = 0; i < tree->config.key_files.count; i++)
        secret = secret || confinement_overlaps(real, tree->config.key_files.items[i]);
    if (!secret)
        strings_add(paths, real);
}

static void confinement_list_git_files(struct strings *paths, const struct tree *tree)
{
    CLEANUP(git_files_free) struct git_files files = git_files_find(&tree->folders, tree->layout);
    strings_extend(&files.configs, &files.lists);
    for (size_t i = 0; i < files.configs.count; i++)
        confinement_add(paths, tree, files.configs.items[i], S_IFREG);
}

/* Lists the folder of each of the person's skills. */
static void confinement_list_skills(struct strings *paths, const struct tree *tree)
{
    for (size_t i = 0; i < SKILL_SHELF_COUNT; i++) {
        AUTO_FREE char *shelf = path_join(tree->folders.home, skill_shelves[i]);
        AUTO_STRINGS struct strings names = {0};
        (void)!folder_list(&names, shelf, NULL);
        for (size_t skill = 0; skill < names.count; skill++) {
            AUTO_FREE char *path = path_join(shelf, names.items[skill]);
            confinement_add(paths, tree, path, S_IFDIR);
        }
    }
}

/* Each helper may be a link to a file elsewhere. */
static void confinement_list_helpers(struct strings *paths, const char *folder)
{
    AUTO_STRINGS struct strings names = {0};
    (void)!folder_list(&names, folder, NULL);
    for (size_t i = 0; i < names.count; i++)
        strings_take(paths, path_join(folder, names.items[i]));
}

/* The program is chosen now, while it can still be looked at. */
static void confinement_list_git_program(struct strings *paths, const struct tree *tree)
{
    char *program = git_program_on_path(tree->layout);
    if (!program)
        return;
    AUTO_FREE char *libraries = git_program_libraries(program);
    AUTO_FREE char *config =
        string_format("%.*s/etc/gitconfig", (int)path_parent_length(view_of(libraries)), libraries);
    strings_take(&tree->workspace->owned, program);
    tree->workspace->git_on_path = program;
    confinement_add(paths, tree, program, S_IFREG);
    confinement_add(paths, tree, libraries, S_IFDIR);
    confinement_add(paths, tree, config, S_IFREG);
}

bool confinement_narrow(const struct tree *tree, struct error *err)
{
    const struct folders *folders = &tree->folders;
    const char *const own[] = {folders->undo, folders->landings, folders->staging,
                               folders->made, folders->scratch,  folders->drafts};
    AUTO_STRINGS struct strings writable = {0};
    AUTO_STRINGS struct strings readable = {0};
    AUTO_STRINGS struct strings listable = {0};
    for (size_t i = 0; i < tree->layout->root_count; i++)
        strings_add(&writable, tree->layout->roots[i].path);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        strings_add(&writable, own[i]);
    confinement_list_helpers(&readable, folders->helpers);
    confinement_list_git_files(&readable, tree);
    confinement_list_git_program(&readable, tree);
    git_view_set_terms(tree, &writable, &readable);
    /* Copies of the helpers are run from the scratch folder. The kernel moves a file only between folders with the
     * same rights, so all of them get that one. */
    strings_extend(&readable, &writable);
    confinement_list_skills(&readable, tree);
    strings_add(&listable, "/");
    return confine_narrow(
        &(struct confinement){.powers = POWERS, .readable = &readable, .writable = &writable, .listable = &listable},
        err);
}

/* It tries only files that a new worker would be granted. Any other would have every worker replaced. */
static bool confinement_is_outdated(const struct tree *tree)
{
    AUTO_STRINGS struct strings files = {0};
    AUTO_STRINGS struct strings skills = {0};
    confinement_list_git_files(&files, tree);
    confinement_list_skills(&skills, tree);
    for (size_t i = 0; i < skills.count; i++) {
        AUTO_FREE char *file = skill_file_locate(skills.items[i], "SKILL.md", NULL);
        if (file)
            confinement_add(&files, tree, file, S_IFREG);
    }
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FD int fd = open(files.items[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        /* `access` knows nothing of the confinement. */
        if (fd < 0 && errno == EACCES && access(files.items[i], R_OK) == 0)
            return true;
    }
    return false;
}

static void confinement_check_settings(void *context, struct task *task, struct message *order)
{
    (void)order;
    const struct tree *tree = context;
    if (confinement_is_outdated(tree))
        peer_say(service_peer(tree->service), "outdated");
    task_reply(task, NULL, NULL, VIEW(""));
}

const struct service_entry confinement_orders[] = {{"check_settings", confinement_check_settings, false}, {0}};
