#include "sandbox/tree/rules/git_files.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/git_config.h"
#include "sandbox/tree/workspace/roots.h"

#include <stdlib.h>

enum { MAX_CONFIG_FILES = 64 };

void git_files_free(struct git_files *files)
{
    strings_free(&files->configs);
    strings_free(&files->hooks);
    strings_free(&files->lists);
}

static struct view git_files_folder_of(const char *path)
{
    return (struct view){path, path_parent_length(view_of(path))};
}

static void git_files_scan(struct git_files *files, const char *path, const char *home, struct view work_tree)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(&text, path, MIB(1), NULL))
        return;
    AUTO_GIT_CONFIG struct git_config config = git_config_of(buf_view(&text));
    while (git_config_next(&config)) {
        struct view value = buf_view(&config.value);
        if (git_config_is_include(&config) && files->configs.count < MAX_CONFIG_FILES)
            strings_take(&files->configs, git_config_locate(value, home, git_files_folder_of(path)));
        else if (value.len && git_config_is(&config, "core", "hooksPath"))
            strings_take(&files->hooks, git_config_locate(value, home, work_tree));
        else if (git_config_is(&config, "core", "excludesFile") || git_config_is(&config, "core", "attributesFile"))
            strings_take(&files->lists, git_config_locate(value, home, work_tree));
    }
}

struct git_files git_files_find(const struct folders *folders, const struct layout *layout)
{
    static const char *const variables[] = {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"};
    struct git_files files = {0};
    for (size_t i = 0; layout->repository && i < layout->root_count; i++) {
        AUTO_FREE char *git = string_format("%s%s", layout->roots[i].path, i ? "" : "/.git");
        strings_take(&files.hooks, path_join(git, "hooks"));
        strings_take(&files.configs, path_join(git, "config"));
        strings_take(&files.configs, path_join(git, "config.worktree"));
    }
    AUTO_FREE char *own = string_format("%.*s/git", VIEW_ARGS(git_files_folder_of(folders->config)));
    strings_add(&files.configs, "/etc/gitconfig");
    strings_add(&files.configs, "/usr/local/etc/gitconfig");
    strings_take(&files.configs, path_join(folders->home, ".gitconfig"));
    strings_take(&files.configs, path_join(own, "config"));
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (view_starts(view_of(getenv(variables[i])), "/"))
            strings_add(&files.configs, getenv(variables[i]));
    strings_add(&files.lists, "/etc/gitattributes");
    strings_add(&files.lists, "/usr/local/etc/gitattributes");
    strings_take(&files.lists, path_join(own, "ignore"));
    strings_take(&files.lists, path_join(own, "attributes"));
    for (size_t i = 0; i < files.configs.count; i++)
        git_files_scan(&files, files.configs.items[i], folders->home, view_of(layout->roots[0].path));
    return files;
}
