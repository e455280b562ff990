#include "sandbox/reader/git/linux/person.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* In lower case, as git lists them. */
static const char *const passed_keys[] = {
    "branch.*.merge",
    "branch.*.remote",
    "core.abbrev",
    "core.autocrlf",
    "core.bigfilethreshold",
    "core.checkstat",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "core.trustctime",
    "diff.*.algorithm",
    "diff.*.binary",
    "diff.*.xfuncname",
    "diff.algorithm",
    "diff.context",
    "diff.ignoresubmodules",
    "diff.indentheuristic",
    "diff.interhunkcontext",
    "diff.renamelimit",
    "diff.renames",
    "log.follow",
    "remote.*.fetch",
    "status.renamelimit",
    "status.renames",
    "status.showuntrackedfiles",
    "submodule.*.ignore",
};

/* The settings that name a file, and that file's default name in the folder of git's config. */
static const struct {
    const char *key;
    const char *usual;
} file_keys[] = {{"core.excludesfile", "ignore"}, {"core.attributesfile", "attributes"}};

static const char *const system_attributes[] = {"/etc/gitattributes", "/usr/local/etc/gitattributes"};

void person_free(struct person *person)
{
    strings_free(&person->settings);
    strings_free(&person->files);
}

bool person_key_is_passed(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(passed_keys); i++)
        if (fnmatch(passed_keys[i], key, 0) == 0)
            return true;
    return false;
}

static bool is_in_roots(const char *real, char *const *roots)
{
    for (; real && *roots; roots++)
        if (path_within(real, *roots))
            return true;
    return false;
}

/* Whether the workspace holds a folder or a link on the way to `path`, which is absolute. */
static bool leads_through_roots(const char *path, char *const *roots, int *links_left)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *folder = view_copy((struct view){path, (size_t)(slash - path) + 1});
        AUTO_FREE char *real = realpath(folder, NULL);
        AUTO_FREE char *entry = string_format("%s%.*s", folder, (int)strcspn(slash + 1, "/"), slash + 1);
        char target[PATH_MAX];
        ssize_t length = readlink(entry, target, sizeof target);
        if (is_in_roots(real, roots) || (length > 0 && --*links_left < 0))
            return true;
        if (length <= 0)
            continue;
        AUTO_FREE char *next = string_format("%s%.*s", *target == '/' ? "" : folder, (int)length, target);
        if (leads_through_roots(next, roots, links_left))
            return true;
    }
    return false;
}

/* The model could point a link in the workspace at any file, so one that is reached that way is not opened to git. */
static void person_add_file(struct person *person, const char *path, char *const *roots)
{
    struct stat status;
    int links_left = MAX_LINKS;
    if (*path == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        !leads_through_roots(path, roots, &links_left))
        strings_add(&person->files, path);
}

char *person_expand(const char *path)
{
    static const char optional[] = ":(optional)";
    const char *home = getenv("HOME");
    if (string_starts(path, optional))
        path += strlen(optional);
    return home && string_starts(path, "~/") ? string_format("%s%s", home, path + 1) : string_copy(path);
}

/* `named` is the setting's value, or NULL. The caller frees the result, which is NULL if there is no such file. */
static char *person_locate(const char *named, const char *usual)
{
    const char *home = getenv("HOME");
    const char *config = getenv("XDG_CONFIG_HOME");
    if (named)
        return person_expand(named);
    if (config && *config)
        return string_format("%s/git/%s", config, usual);
    return home ? string_format("%s/.config/git/%s", home, usual) : NULL;
}

bool person_load(struct person *person, const struct runner *runner, char *const *roots)
{
    CLEANUP(buf_wipe) struct buf listing = {0};
    if (!runner_list_all_settings(&listing, runner)) {
        struct runner second = *runner;
        second.without_system_config = person->lacks_system_config = true;
        buf_wipe(&listing);
        if (!runner_list_all_settings(&listing, &second))
            return false;
    }
    const char *named[COUNT_OF(file_keys)] = {0};
    struct view rest = buf_view(&listing);
    for (struct view scope, entry, name; view_split(&rest, '\0', &scope) && view_split(&rest, '\0', &entry);) {
        bool has_value = view_find_byte(entry, '\n') != NOT_FOUND;
        /* The repository's own settings may be hostile. They are read again once confined, where they open nothing. */
        if (view_is(scope, "local") || view_is(scope, "worktree") || !view_split(&entry, '\n', &name))
            continue;
        AUTO_FREE char *key = view_copy(name);
        if (string_starts(key, "filter."))
            strings_take(&person->settings, string_format("%s=", key));
        else if (person_key_is_passed(key))
            strings_take(&person->settings, string_format("%s%s%.*s", key, has_value ? "=" : "", VIEW_ARGS(entry)));
        for (size_t i = 0; i < COUNT_OF(file_keys); i++)
            if (string_equal(key, file_keys[i].key))
                named[i] = entry.len ? entry.data : "";
    }
    for (size_t i = 0; i < COUNT_OF(file_keys); i++) {
        AUTO_FREE char *path = person_locate(named[i], file_keys[i].usual);
        if (!path)
            continue;
        strings_take(&person->settings, string_format("%s=%s", file_keys[i].key, path));
        person_add_file(person, path, roots);
    }
    for (size_t i = 0; i < COUNT_OF(system_attributes); i++)
        person_add_file(person, system_attributes[i], roots);
    return true;
}
