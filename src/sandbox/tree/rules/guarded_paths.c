#include "sandbox/tree/rules/guarded_paths.h"

#include "core/base/encoding.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/tree/rules/path_names.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CONFIG_FILES = 64, MAX_LINK_SEARCH = 2000 };

struct survey {
    const struct folders *folders;
    const struct layout *layout;
    struct strings *guarded;
    struct strings configs; /* the git config files still to read, and those already read */
};

static char *locate(const struct survey *survey, struct view base, struct view path)
{
    if (view_starts(path, "~/"))
        return string_format("%s%.*s", survey->folders->home, VIEW_ARGS(view_from(path, 1)));
    if (view_starts(path, "/"))
        return view_copy(path);
    return string_format("%.*s/%.*s", VIEW_ARGS(base), VIEW_ARGS(path));
}

static void guard_search_path(const struct survey *survey)
{
    const struct layout *layout = survey->layout;
    struct view rest = view_of(getenv("PATH"));
    struct view entry;
    while (view_split(&rest, ':', &entry)) {
        AUTO_FREE char *path = locate(survey, view_of(layout->roots[0].path), entry);
        path_names_add(survey->guarded, layout, path);
    }
}

/* The next start runs these programs outside any sandbox, and trusts these certificates with its keys. They are often
 * the output of a build or of a package manager, so they are not sealed. */
static void guard_holdfast(const struct survey *survey)
{
    AUTO_FREE char *prefix = program_prefix();
    AUTO_FREE char *program = prefix ? string_format("%s/bin/holdfast", prefix) : NULL;
    if (program)
        path_names_add(survey->guarded, survey->layout, program);
    if (survey->folders->helpers)
        path_names_add(survey->guarded, survey->layout, survey->folders->helpers);
    if (survey->folders->data)
        path_names_add(survey->guarded, survey->layout, survey->folders->data);
    static const char *const variables[] = {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        struct view rest = view_of(getenv(variables[i]));
        for (struct view entry; view_split(&rest, ':', &entry);) {
            AUTO_FREE char *path = view_copy(entry);
            if (*path)
                path_names_add(survey->guarded, survey->layout, path);
        }
    }
}

/* A hook is often a link to a tracked script. */
static void guard_hooks(const struct survey *survey, const char *folder)
{
    path_names_add(survey->guarded, survey->layout, folder);
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings hooks = {0};
    if (fd < 0 || !fd_list(&hooks, fd, folder, NULL))
        return;
    for (size_t i = 0; i < hooks.count; i++) {
        AUTO_FREE char *path = string_format("%s/%s", folder, hooks.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
            path_names_add(survey->guarded, survey->layout, path);
    }
}

static void unquote_setting(struct buf *out, struct view text)
{
    bool quoted = false;
    size_t kept = 0;
    for (size_t at = 0; at < text.len && (quoted || (text.data[at] != '#' && text.data[at] != ';')); at++) {
        if (text.data[at] == '"') {
            quoted = !quoted;
            continue;
        }
        at += text.data[at] == '\\' && at + 1 < text.len;
        buf_append_byte(out, text.data[at]);
        if (quoted || view_trim(view_slice(text, at, at + 1)).len)
            kept = out->len;
    }
    buf_truncate(out, kept);
}

/* Not a parser: it picks out two settings and ignores conditions, and all that it finds can only add a guard. */
static void scan_config(struct survey *survey, const char *path)
{
    AUTO_BUF struct buf text = {0};
    path_names_add(survey->guarded, survey->layout, path);
    if (!file_read(&text, path, MIB(1), NULL))
        return;
    struct view folder = {path, (size_t)(strrchr(path, '/') - path)};
    struct view rest = encoding_unmarked(buf_view(&text));
    struct view line;
    struct view key;
    bool including = false;
    while (view_split(&rest, '\n', &line)) {
        line = view_trim(line);
        if (view_starts(line, "[")) {
            including = view_is_caseless(view_slice(line, 0, strlen("[include")), "[include");
            line = view_from(view_from(line, view_find_byte(line, ']')), 1);
        }
        AUTO_BUF struct buf value = {0};
        if (view_split(&line, '=', &key))
            unquote_setting(&value, view_trim(line));
        if (value.len && view_is_caseless(view_trim(key), "hookspath")) {
            AUTO_FREE char *hooks = locate(survey, view_of(survey->layout->roots[0].path), buf_view(&value));
            guard_hooks(survey, hooks);
        } else if (value.len && including && view_is_caseless(view_trim(key), "path")) {
            strings_take(&survey->configs, locate(survey, folder, buf_view(&value)));
        }
    }
}

static void guard_git_settings(struct survey *survey)
{
    const struct layout *layout = survey->layout;
    for (size_t i = 0; layout->repository && i < layout->root_count; i++) {
        AUTO_FREE char *git = string_format("%s%s", layout->roots[i].path, i ? "" : "/.git");
        AUTO_FREE char *hooks = string_format("%s/hooks", git);
        guard_hooks(survey, hooks);
        strings_take(&survey->configs, string_format("%s/config", git));
        strings_take(&survey->configs, string_format("%s/config.worktree", git));
    }
    strings_add(&survey->configs, "/etc/gitconfig");
    strings_take(&survey->configs, string_format("%s/.gitconfig", survey->folders->home));
    const char *config = survey->folders->config;
    strings_take(&survey->configs, string_format("%.*s/git/config", (int)(strrchr(config, '/') - config), config));
    for (size_t i = 0; i < size_min(survey->configs.count, MAX_CONFIG_FILES); i++)
        scan_config(survey, survey->configs.items[i]);
}

/* Adds each step of a chain of links, whose last target need not exist. */
static void add_targets(struct strings *names, const struct layout *layout, const char *link)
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

static void search_links(struct path_rules *rules, const struct layout *layout, const char *folder, size_t *budget)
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
            add_targets(class == PATH_SEALED ? &rules->sealed : &rules->guarded, layout, path);
        } else if (S_ISDIR(status.st_mode) && (protected || (!*folder && name[0] == '.'))) {
            strings_add(&below, name);
        }
    }
    for (size_t i = 0; i < below.count; i++)
        search_links(rules, layout, below.items[i], budget);
}

/* A sealed or guarded link passes its class on to its target. Start-up cannot afford the whole tree, so this looks at
 * the top, in the dot folders there, and in the protected folders that those or the machine's settings lead to. */
static void protect_link_targets(struct path_rules *rules, const struct layout *layout)
{
    size_t budget = MAX_LINK_SEARCH;
    search_links(rules, layout, "", &budget);
    for (size_t i = 0; i < rules->guarded.count && budget; i++)
        if (*rules->guarded.items[i])
            search_links(rules, layout, rules->guarded.items[i], &budget);
}

void guarded_paths_protect(struct path_rules *rules, const struct folders *folders, const struct layout *layout)
{
    struct survey survey = {.folders = folders, .layout = layout, .guarded = &rules->guarded};
    guard_search_path(&survey);
    guard_holdfast(&survey);
    guard_git_settings(&survey);
    strings_free(&survey.configs);
    /* Git directories are guarded by name, and each entry here costs time on every path. */
    for (size_t i = rules->guarded.count; i--;)
        if (string_starts(rules->guarded.items[i], ".git/"))
            strings_remove(&rules->guarded, i);
    protect_link_targets(rules, layout);
}
