#include "sandbox/plan/git_settings.h"

#include "core/base/encoding.h"
#include "core/os/file.h"
#include "sandbox/plan/route.h"
#include "sandbox/tree/workspace/git_config.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INCLUDE_DEPTH = 4 };

/* Who commits, and what decides the bytes and names that git writes. None can hold a secret or name a program. */
static const struct {
    const char *section;
    const char *key;
} passed[] = {{"user", "name"}, {"user", "email"}, {"core", "autocrlf"}, {"core", "eol"}, {"init", "defaultBranch"}};

struct reader {
    struct git_settings *settings;
    const struct sandbox_setup *setup;
    const char *home;
    char *ignore_file;
    bool uses_lfs;
};

void git_settings_free(struct git_settings *settings)
{
    buf_free(&settings->user);
    buf_free(&settings->ignored);
}

static struct view git_settings_read_text(struct buf *bytes, const struct reader *reader, const char *path)
{
    AUTO_ROUTE struct route route = {0};
    if (!route_find(&route, path) || route_is_writable(&route, reader->setup) ||
        !file_read(bytes, route.real, MIB(1), NULL))
        return VIEW("");
    struct view text = view_of(buf_string(bytes));
    return encoding_unmarked(text);
}

static char *git_settings_expand(const struct reader *reader, const char *file, struct view path)
{
    return git_config_locate(path, reader->home, (struct view){file, (size_t)(strrchr(file, '/') - file)});
}

/* Of the conditions only "gitdir:" is understood: it is the one that people choose an address with. */
static bool git_settings_condition_holds(const struct reader *reader, const char *file, struct view condition)
{
    if (!view_starts(condition, "gitdir:"))
        return !condition.len;
    struct view folder = view_from(condition, strlen("gitdir:"));
    bool anchored = view_starts(folder, "/") || view_starts(folder, "~/");
    AUTO_FREE char *start =
        anchored ? git_settings_expand(reader, file, folder) : string_format("*/%.*s", VIEW_ARGS(folder));
    AUTO_FREE char *pattern = string_format("%s%s", start, view_ends(folder, "/") ? "*" : "");
    AUTO_FREE char *git_directory = route_join(reader->setup->layout->roots[0].path, ".git");
    return fnmatch(pattern, git_directory, 0) == 0;
}

static void git_settings_read_config(struct reader *reader, const char *file, int depth)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_GIT_CONFIG struct git_config config = git_config_of(git_settings_read_text(&bytes, reader, file));
    while (git_config_next(&config)) {
        for (size_t i = 0; i < COUNT_OF(passed); i++)
            if (git_config_is(&config, passed[i].section, passed[i].key))
                git_config_write(&reader->settings->user, &config);
        reader->uses_lfs |=
            view_is_caseless(buf_view(&config.section), "filter") && view_is(buf_view(&config.subsection), "lfs");
        AUTO_FREE char *path = git_settings_expand(reader, file, buf_view(&config.value));
        if (git_config_is(&config, "core", "excludesFile"))
            string_replace(&reader->ignore_file, path);
        else if (git_config_is_include(&config) && depth < MAX_INCLUDE_DEPTH &&
                 git_settings_condition_holds(reader, file, buf_view(&config.subsection)))
            git_settings_read_config(reader, path, depth + 1);
    }
}

void git_settings_read(struct git_settings *settings, const struct sandbox_setup *setup)
{
    const char *home = getenv("HOME");
    const char *config = getenv("XDG_CONFIG_HOME");
    if (!home)
        return;
    AUTO_FREE char *folder = config && config[0] == '/' ? route_join(config, "git") : route_join(home, ".config/git");
    AUTO_FREE char *first = route_join(folder, "config");
    AUTO_FREE char *second = route_join(home, ".gitconfig");
    struct reader reader = {settings, setup, home, route_join(folder, "ignore"), false};
    git_settings_read_config(&reader, first, 0);
    git_settings_read_config(&reader, second, 0);
    /* Without its filter, a commit would hold the large files themselves. These are the lines that Git LFS installs. */
    if (reader.uses_lfs)
        buf_append_string(&settings->user,
                          "[filter \"lfs\"]\n\tclean = git-lfs clean -- %f\n\tsmudge = git-lfs smudge -- %f\n"
                          "\tprocess = git-lfs filter-process\n\trequired = true\n");
    AUTO_BUF struct buf bytes = {0};
    buf_append(&settings->ignored, git_settings_read_text(&bytes, &reader, reader.ignore_file));
    free(reader.ignore_file);
}

static void git_settings_ignore_exactly(struct buf *out, const char *name)
{
    buf_append_byte(out, '\n');
    for (; *name; name++) {
        if (strchr("\\*?[ ", *name))
            buf_append_byte(out, '\\');
        /* A pattern cannot hold a line end. */
        buf_append_byte(out, (char)(*name == '\n' || *name == '\r' ? '?' : *name));
    }
}

void git_settings_plan(struct plan *plan, const struct git_settings *settings, const char *home, const char *work_tree)
{
    AUTO_BUF struct buf ignored = {0};
    buf_append(&ignored, buf_view(&settings->ignored));
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct step *step = &plan->steps[i];
        bool masks = step->kind == STEP_MASK_FILE || step->kind == STEP_MASK_FOLDER || step->kind == STEP_COVER_FOLDER;
        if (masks && path_within(step->path, work_tree))
            git_settings_ignore_exactly(&ignored, step->path + strlen(work_tree));
    }
    AUTO_FREE char *ignore_file = route_join(home, ".gitignore");
    AUTO_FREE char *config_file = route_join(home, ".gitconfig");
    /* Housekeeping would be killed with the command, or make a small commit a large change. */
    AUTO_FREE char *config =
        string_format("[core]\n\texcludesFile = ~/.gitignore\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n%s",
                      buf_string(&settings->user));
    plan_add(plan, STEP_FILE, ignore_file, buf_string(&ignored));
    plan_add(plan, STEP_FILE, config_file, config);
}
