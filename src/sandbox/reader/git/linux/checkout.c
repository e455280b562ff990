#include "sandbox/reader/git/linux/checkout.h"

#include "core/os/file.h"
#include "sandbox/reader/git/linux/confinement.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void finding_free(struct finding *finding)
{
    buf_free(&finding->text);
    strings_free(&finding->notes);
}

void finding_note(struct finding *finding, enum git_note_kind note, struct view name)
{
    strings_take(&finding->notes, string_format("%c%.*s", note, VIEW_ARGS(name)));
}

void finding_note_each(struct finding *finding, enum git_note_kind note, const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++)
        finding_note(finding, note, view_of(names->items[i]));
}

void checkout_free(struct checkout *checkout)
{
    free(checkout->exclude_file);
    strings_free(&checkout->unapplied);
    strings_free(&checkout->unapplied_ignores);
    strings_free(&checkout->submodules);
    strings_free(&checkout->unreachable_submodules);
    strings_free(&checkout->settings);
    map_free(&checkout->values, free);
    map_free(&checkout->filters, NULL);
    map_free(&checkout->submodule_ignores, free);
}

static void values_free(struct map *values)
{
    map_free(values, free);
}

static void values_set(struct map *values, struct view key, struct view value)
{
    void **slot = map_slot(values, key);
    free(*slot);
    *slot = view_copy(value);
}

static bool values_read(struct map *values, const struct runner *runner, const char *words)
{
    AUTO_BUF struct buf listing = {0};
    if (!runner_ask(&listing, runner, words, NULL))
        return false;
    struct view rest = buf_view(&listing);
    for (struct view entry, key; view_split(&rest, '\0', &entry);)
        if (view_split(&entry, '\n', &key))
            values_set(values, key, entry);
    return true;
}

/* The NAME of a key SECTION.NAME.SETTING, if it starts with `section` and its dot; else it is empty. */
static struct view subsection_of(const char *key, const char *section)
{
    if (!string_starts(key, section))
        return VIEW("");
    return view_slice(view_of(key), strlen(section), (size_t)(strrchr(key, '.') - key));
}

/* `path` as git finds it from `folder`. The caller frees the result. */
static char *path_from(const char *folder, struct view path)
{
    if (view_starts(path, "/"))
        return view_copy(path);
    return string_format("%s/%.*s", folder, VIEW_ARGS(path));
}

/* Git can be kept from a file that the config includes, or from info/exclude, only by keeping it from all its config
 * files and ignore lists. The settings that matter then go on its command line. */
static bool checkout_read_config(struct checkout *checkout)
{
    struct runner *runner = &checkout->runner;
    AUTO_BUF struct buf listing = {0};
    AUTO_BUF struct buf exclude = {0};
    const char *missed = NULL;
    if (!runner_ask(&listing, runner, "config --list -z", NULL)) {
        buf_truncate(&listing, 0);
        runner->without_optional_files = true;
        bool listed = runner_ask(&listing, runner, "config --local --no-includes --list -z", NULL);
        missed = listed ? "include.path" : "config";
    }
    if (!runner_ask(&exclude, runner, "rev-parse --git-path info/exclude", NULL))
        return false;
    checkout->exclude_file = path_from(runner->work_tree, view_trim(buf_view(&exclude)));
    if (confinement_refuses(checkout->exclude_file)) {
        runner->without_optional_files = true;
        strings_add(&checkout->unapplied_ignores, "info/exclude");
        string_replace(&checkout->exclude_file, NULL);
    }

    struct view rest = buf_view(&listing);
    for (struct view value, name; view_split(&rest, '\0', &value);) {
        const char *sign = view_find_byte(value, '\n') == NOT_FOUND ? "" : "=";
        if (!view_split(&value, '\n', &name))
            continue;
        AUTO_FREE char *key = view_copy(name);
        values_set(&checkout->values, name, value);
        if (runner->without_optional_files && person_key_is_passed(key))
            strings_take(&checkout->settings, string_format("%s%s%.*s", key, sign, VIEW_ARGS(value)));
        /* Git's home is empty. */
        if (fnmatch("include*.path", key, 0) == 0 && view_starts(value, "~"))
            missed = "include.path";
    }
    if (missed)
        strings_add(&checkout->unapplied, missed);
    return true;
}

/* Gives git the file that a setting names, or an empty one if that is out of reach. */
static void checkout_locate_file(struct checkout *checkout, const char *key, struct strings *unapplied)
{
    const char *named = map_get(&checkout->values, view_of(key));
    if (!named || !*named)
        return;
    AUTO_FREE char *expanded = person_expand(named);
    AUTO_FREE char *path = path_from(checkout->runner.work_tree, view_of(expanded));
    if (confinement_refuses(path)) {
        strings_add(unapplied, key);
        string_replace(&path, "/dev/null");
    }
    values_set(&checkout->values, view_of(key), view_of(path));
    strings_take(&checkout->settings, string_format("%s=%s", key, path));
}

/* The command line would beat the repository's own config, which the person's does not. */
static void checkout_add_personal(struct checkout *checkout)
{
    const struct strings *settings = &checkout->person->settings;
    for (size_t i = 0; i < settings->count; i++)
        if (!map_has(&checkout->values, (struct view){settings->items[i], strcspn(settings->items[i], "=")}))
            strings_add(&checkout->settings, settings->items[i]);
    for (size_t i = 0; i < checkout->settings.count; i++) {
        struct view value = view_of(checkout->settings.items[i]);
        struct view key;
        if (view_split(&value, '=', &key))
            values_set(&checkout->values, key, value);
    }
}

/* Each filter stays defined, or git would take a file on disk for the blob that the filter made of it. */
static void checkout_empty_filters(struct checkout *checkout)
{
    static const char *const emptied[] = {"clean=", "smudge=", "process=", "required=false"};
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&checkout->values, &position));) {
        struct view name = subsection_of(entry->key, "filter.");
        if (!name.len || map_has(&checkout->filters, name))
            continue;
        (void)map_slot(&checkout->filters, name);
        for (size_t i = 0; i < COUNT_OF(emptied); i++)
            strings_take(&checkout->settings, string_format("filter.%.*s.%s", VIEW_ARGS(name), emptied[i]));
    }
}

/* Git looks into a submodule by starting another git. It is told to ignore what is in there, which status.c reads. */
static void checkout_close_submodules(struct checkout *checkout)
{
    if (!string_equal(map_get(&checkout->values, VIEW("diff.ignoresubmodules")), "all"))
        strings_add(&checkout->settings, "diff.ignoreSubmodules=dirty");
    AUTO_FREE char *file = string_format("%s/.gitmodules", checkout->runner.work_tree);
    CLEANUP(values_free) struct map modules = {0};
    struct stat status;
    if (lstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        !values_read(&modules, &checkout->runner, "config --file .gitmodules --list -z"))
        return;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&modules, &position));) {
        struct view name = subsection_of(entry->key, "submodule.");
        AUTO_FREE char *key = string_format("submodule.%.*s.ignore", VIEW_ARGS(name));
        const char *ignore = map_get(&checkout->values, view_of(key));
        if (!ignore)
            ignore = map_get(&modules, view_of(key));
        if (!name.len || !view_ends(view_of(entry->key), ".path") || !ignore)
            continue;
        values_set(&checkout->submodule_ignores, view_of(entry->value), view_of(ignore));
        if (!string_equal(ignore, "all"))
            strings_take(&checkout->settings, string_format("%s=dirty", key));
    }
}

bool checkout_open(struct checkout *checkout, const struct runner *runner, const struct person *person)
{
    *checkout = (struct checkout){.runner = *runner, .person = person};
    checkout->runner.settings = &checkout->settings;
    checkout->runner.excluded = &checkout->unreachable_submodules;
    if (!checkout_read_config(checkout))
        return false;
    checkout_add_personal(checkout);
    checkout_locate_file(checkout, "core.excludesfile", &checkout->unapplied_ignores);
    checkout_locate_file(checkout, "core.attributesfile", &checkout->unapplied);
    checkout_locate_file(checkout, "diff.orderfile", &checkout->unapplied);
    checkout_empty_filters(checkout);
    checkout_close_submodules(checkout);
    return true;
}

/* Whether the git directory that the .git of a work tree is, or points to, can be read. */
static bool repository_is_in_reach(const char *work_tree)
{
    static const char label[] = "gitdir: ";
    AUTO_FREE char *entry = string_format("%s/.git", work_tree);
    AUTO_BUF struct buf text = {0};
    struct view named = VIEW(".git");
    if (file_read(&text, entry, PATH_MAX + sizeof label, NULL) && view_starts(buf_view(&text), label))
        named = view_trim(view_from(buf_view(&text), strlen(label)));
    AUTO_FREE char *folder = path_from(work_tree, named);
    AUTO_FREE char *head = string_format("%s/HEAD", folder);
    return file_read(&text, head, PATH_MAX, NULL);
}

bool checkout_list_submodules(struct finding *finding, struct checkout *checkout, const char *path)
{
    AUTO_BUF struct buf index = {0};
    if (!runner_ask(&index, &checkout->runner, "ls-files -z --stage", path))
        return false;
    struct view rest = buf_view(&index);
    for (struct view name, header; view_split(&rest, '\0', &name);) {
        if (!view_split(&name, '\t', &header) || !view_starts(header, "160000 ") || !view_ends(header, " 0"))
            continue;
        AUTO_FREE char *work_tree = string_format("%s/%.*s", checkout->runner.work_tree, VIEW_ARGS(name));
        AUTO_FREE char *entry = string_format("%s/.git", work_tree);
        struct stat found;
        if (lstat(work_tree, &found) == 0 && S_ISDIR(found.st_mode) && lstat(entry, &found) == 0)
            strings_take(repository_is_in_reach(work_tree) ? &checkout->submodules : &checkout->unreachable_submodules,
                         view_copy(name));
    }
    finding_note_each(finding, GIT_NOTE_UNSURE_SUBMODULE, &checkout->unreachable_submodules);
    return true;
}

const char *checkout_submodule_ignore(const struct checkout *checkout, struct view path)
{
    const char *ignore = map_get(&checkout->submodule_ignores, path);
    if (!ignore)
        ignore = map_get(&checkout->values, VIEW("diff.ignoresubmodules"));
    return ignore ? ignore : "none";
}

bool checkout_note_filtered(struct finding *finding, const struct checkout *checkout, const char *path)
{
    AUTO_BUF struct buf touched = {0};
    if (checkout->filters.count &&
        !runner_ask(&touched, &checkout->runner, "diff-files --name-only -z --diff-filter=d --ignore-submodules=all",
                    path))
        return false;
    AUTO_BUF struct buf attributes = {0};
    AUTO_STRINGS struct strings arguments = {0};
    words_add(&arguments, "check-attr -z --stdin filter");
    if (touched.len && !runner_run(&attributes, &checkout->runner, &arguments, buf_view(&touched)))
        return false;
    struct view rest = buf_view(&attributes);
    /* A file with a conflict is listed twice in a row. */
    struct view previous = {0};
    for (struct view name, key, value;
         view_split(&rest, '\0', &name) && view_split(&rest, '\0', &key) && view_split(&rest, '\0', &value);
         previous = name)
        if (map_has(&checkout->filters, value) && !view_equal(name, previous))
            finding_note(finding, GIT_NOTE_FILTERED, name);
    return true;
}

bool checkout_add_commit(struct strings *arguments, struct finding *finding, const struct checkout *checkout,
                         struct view revision)
{
    AUTO_BUF struct buf id = {0};
    AUTO_STRINGS struct strings check = {0};
    words_add(&check, "rev-parse --quiet --verify");
    strings_take(&check, string_format("%.*s^{commit}", VIEW_ARGS(revision)));
    if (!runner_run(&id, &checkout->runner, &check, VIEW(""))) {
        finding_note(finding, GIT_NOTE_NO_COMMIT, VIEW(""));
        return false;
    }
    strings_take(arguments, view_copy(view_trim(buf_view(&id))));
    return true;
}
