/* The state of the index and the work tree, in the form of `git status --porcelain -z --branch`. Git cannot start the
 * git that looks into each submodule, so that is done here, with the letters of `git status --short`. */
#include "sandbox/reader/git/linux/tool_jobs.h"
#include "sandbox/reader/git/linux/unread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SUBMODULE_DEPTH = 8 };

struct status_entry {
    char staged;
    char unstaged;
    struct view name;
    struct view earlier; /* the name before a rename or a copy */
};

/* The names are lent by the listing and by the checkout. */
struct status_list {
    struct buf listing;
    struct view branch;
    struct status_entry *entries;
    size_t count;
};

static void status_free(struct status_list *status)
{
    buf_free(&status->listing);
    free(status->entries);
}

static void status_parse(struct status_list *status)
{
    struct view rest = buf_view(&status->listing);
    (void)view_split(&rest, '\0', &status->branch);
    for (struct view line; view_split(&rest, '\0', &line) && line.len > strlen("XY ");) {
        struct status_entry *entry = ARRAY_PUSH(status->entries, status->count);
        *entry = (struct status_entry){line.data[0], line.data[1], view_from(line, strlen("XY ")), {0}};
        if (strchr("RC", entry->staged) || strchr("RC", entry->unstaged))
            (void)view_split(&rest, '\0', &entry->earlier);
    }
}

/* The entry of a tracked name, which is added in git's order if it has none. */
static struct status_entry *status_entry_for(struct status_list *status, struct view name)
{
    size_t at = 0;
    while (at < status->count && status->entries[at].staged != '?' && view_compare(status->entries[at].name, name) < 0)
        at++;
    if (at < status->count && view_equal(status->entries[at].name, name))
        return &status->entries[at];
    (void)ARRAY_PUSH(status->entries, status->count);
    memmove(&status->entries[at + 1], &status->entries[at], (status->count - 1 - at) * sizeof *status->entries);
    status->entries[at] = (struct status_entry){' ', ' ', name, {0}};
    return &status->entries[at];
}

static bool status_read(struct status_list *status, struct finding *finding, struct checkout *checkout,
                        const char *path, int depth);

/* 'm' if the submodule has changes to tracked files, '?' if it has only untracked ones, and else a space. */
static char status_of_submodule(struct finding *finding, const struct checkout *outer, struct view name, int depth)
{
    AUTO_FREE char *work_tree = string_format("%s/%.*s", outer->runner.work_tree, VIEW_ARGS(name));
    AUTO_FREE char *git_directory = string_format("%s/.git", work_tree);
    const char *ignore = checkout_submodule_ignore(outer, name);
    if (string_equal(ignore, "all") || string_equal(ignore, "dirty"))
        return ' ';
    const struct runner runner = {
        .program = outer->runner.program, .git_directory = git_directory, .work_tree = work_tree};
    AUTO_CHECKOUT struct checkout checkout = {0};
    AUTO_FINDING struct finding inner = {0};
    CLEANUP(status_free) struct status_list status = {0};
    bool sure = depth < MAX_SUBMODULE_DEPTH && checkout_open(&checkout, &runner, outer->person) &&
                status_read(&status, &inner, &checkout, "", depth + 1);
    bool untracked = false;
    for (size_t i = 0; sure && i < status.count; i++) {
        const struct status_entry *entry = &status.entries[i];
        if (!strchr(" ?", entry->staged) || !strchr(" ?", entry->unstaged)) {
            finding_note(finding, GIT_NOTE_DIRTY_SUBMODULE, name);
            return 'm';
        }
        untracked |= entry->unstaged == '?';
    }
    if (!sure || inner.notes.count || checkout.unapplied.count)
        finding_note(finding, GIT_NOTE_UNSURE_SUBMODULE, name);
    const char *shown = map_get(&outer->values, VIEW("status.showuntrackedfiles"));
    return untracked && !string_equal(ignore, "untracked") && !string_equal(shown, "no") ? '?' : ' ';
}

static void status_add_submodules(struct status_list *status, struct finding *finding, const struct checkout *checkout,
                                  int depth)
{
    for (size_t i = 0; i < checkout->submodules.count; i++) {
        struct view name = view_of(checkout->submodules.items[i]);
        char letter = status_of_submodule(finding, checkout, name, depth);
        struct status_entry *entry = status_entry_for(status, name);
        if (entry->unstaged == ' ')
            entry->unstaged = letter;
    }
}

/* Without its filter, such a file differs from its blob whether or not it has changed. */
static void status_drop_filtered(struct status_list *status, const struct finding *finding)
{
    struct map filtered = {0};
    for (size_t i = 0; i < finding->notes.count; i++)
        if (finding->notes.items[i][0] == GIT_NOTE_FILTERED)
            (void)map_slot(&filtered, view_of(finding->notes.items[i] + 1));
    for (size_t i = 0; i < status->count; i++)
        if (status->entries[i].unstaged == 'M' && map_has(&filtered, status->entries[i].name))
            status->entries[i].unstaged = ' ';
    map_free(&filtered, NULL);
}

static void status_drop_untouched(struct status_list *status, struct finding *finding, const struct checkout *checkout)
{
    CLEANUP(unread_free) struct unread unread = {0};
    for (size_t i = 0; i < status->count; i++)
        if (status->entries[i].unstaged == 'M' &&
            unread_find_untouched(&unread, finding, checkout, status->entries[i].name))
            status->entries[i].unstaged = ' ';
}

/* `git status` finds no ignore list outside the work tree once optional files are hidden. `git ls-files` takes them by
 * name. */
static bool status_list_in_two_parts(struct buf *listing, const struct checkout *checkout, const char *path)
{
    const char *shown = map_get(&checkout->values, VIEW("status.showuntrackedfiles"));
    const char *lists[] = {map_get(&checkout->values, VIEW("core.excludesfile")), checkout->exclude_file};
    AUTO_STRINGS struct strings arguments = {0};
    words_add(&arguments, "ls-files -z --others --exclude-per-directory=.gitignore");
    if (!string_equal(shown, "all"))
        words_add(&arguments, "--directory --no-empty-directory");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i] && access(lists[i], R_OK) == 0)
            strings_take(&arguments, string_format("--exclude-from=%s", lists[i]));
    runner_add_path(&arguments, &checkout->runner, path);
    AUTO_BUF struct buf untracked = {0};
    if (!runner_ask(listing, &checkout->runner, "status --porcelain -z --branch --untracked-files=no", path) ||
        (!string_equal(shown, "no") && !runner_run(&untracked, &checkout->runner, &arguments, VIEW(""))))
        return false;
    struct view rest = buf_view(&untracked);
    for (struct view name; view_split(&rest, '\0', &name);)
        buf_format(listing, "?? %.*s%c", VIEW_ARGS(name), '\0');
    return true;
}

static bool status_list(struct buf *listing, const struct checkout *checkout, const char *path)
{
    if (checkout->runner.without_optional_files)
        return status_list_in_two_parts(listing, checkout, path);
    return runner_ask(listing, &checkout->runner, "status --porcelain -z --branch", path);
}

static bool status_read(struct status_list *status, struct finding *finding, struct checkout *checkout,
                        const char *path, int depth)
{
    if (!checkout_list_submodules(finding, checkout, path) || !status_list(&status->listing, checkout, path) ||
        !checkout_note_filtered(finding, checkout, path))
        return false;
    status_parse(status);
    status_drop_filtered(status, finding);
    status_drop_untouched(status, finding, checkout);
    status_add_submodules(status, finding, checkout, depth);
    finding_note_each(finding, GIT_NOTE_UNAPPLIED, &checkout->unapplied_ignores);
    return true;
}

bool status_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    struct view field;
    (void)field_next(&fields, &field);
    AUTO_FREE char *path = view_copy(field);
    CLEANUP(status_free) struct status_list status = {0};
    if (!status_read(&status, finding, checkout, path, 0))
        return false;
    buf_format(&finding->text, "%.*s%c", VIEW_ARGS(status.branch), '\0');
    for (size_t i = 0; i < status.count; i++) {
        const struct status_entry *entry = &status.entries[i];
        if (entry->staged != ' ' || entry->unstaged != ' ')
            buf_format(&finding->text, "%c%c %.*s%c", entry->staged, entry->unstaged, VIEW_ARGS(entry->name), '\0');
        if (entry->earlier.len)
            buf_format(&finding->text, "%.*s%c", VIEW_ARGS(entry->earlier), '\0');
    }
    return true;
}

bool status_note_unshown(struct finding *finding, const struct checkout *checkout)
{
    CLEANUP(status_free) struct status_list status = {0};
    status_add_submodules(&status, finding, checkout, 0);
    return checkout_note_filtered(finding, checkout, "");
}

bool blobs_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    (void)fields;
    return runner_ask(&finding->text, &checkout->runner, "ls-files -z --stage", NULL);
}
