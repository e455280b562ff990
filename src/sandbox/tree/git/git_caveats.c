#include "sandbox/tree/git/git_caveats.h"

#include "sandbox/reader/git/notes.h"

#include <string.h>

enum { MAX_NAMED = 20 };

void git_caveats_free(struct git_caveats *caveats)
{
    map_free(&caveats->filtered, NULL);
    map_free(&caveats->unread, NULL);
    map_free(&caveats->dirty_submodules, NULL);
    map_free(&caveats->unsure_submodules, NULL);
    strings_free(&caveats->unapplied);
}

static void git_caveats_add_unapplied(struct git_caveats *caveats, struct view name)
{
    AUTO_FREE char *text = view_copy(name);
    if (caveats->unapplied.count < MAX_NAMED && !strings_contain(&caveats->unapplied, text))
        strings_add(&caveats->unapplied, text);
}

static bool git_caveats_add_note(struct git_caveats *caveats, struct view note, struct error *err)
{
    switch (note.len ? note.data[0] : 0) {
    case GIT_NOTE_FILTERED:
        (void)map_slot(&caveats->filtered, view_from(note, 1));
        return true;
    case GIT_NOTE_UNREAD:
        (void)map_slot(&caveats->unread, view_from(note, 1));
        return true;
    case GIT_NOTE_DIRTY_SUBMODULE:
        (void)map_slot(&caveats->dirty_submodules, view_from(note, 1));
        return true;
    case GIT_NOTE_UNSURE_SUBMODULE:
        (void)map_slot(&caveats->unsure_submodules, view_from(note, 1));
        return true;
    case GIT_NOTE_REPLACED:
        caveats->replaced = true;
        return true;
    case GIT_NOTE_UNAPPLIED:
        git_caveats_add_unapplied(caveats, view_from(note, 1));
        return true;
    case GIT_NOTE_NO_GIT:
        return error_set(err, ERROR_FAILED,
                         "this tool needs git in /usr/local/bin, /usr/bin or /bin; run git with shell");
    case GIT_NOTE_NO_COMMIT:
        return error_set(err, ERROR_NOT_FOUND, "there is no such commit%s; give a branch, a tag or a commit's id",
                         caveats->complained ? " that this tool can read" : "");
    case GIT_NOTE_SHARED_HISTORY:
        return error_set(err, ERROR_INVALID,
                         "that path lies in another work tree of this repository, which this tool cannot read; run git "
                         "there with shell");
    default:
        return error_set(err, ERROR_FAILED, "the git reader's answer is malformed");
    }
}

/* The ignore file and the attributes in a folder that may not be read govern nothing that is shown. */
static bool git_caveats_is_expected(const struct git_scope *scope, struct view remark)
{
    static const char start[] = "warning: unable to access '";
    static const char end[] = "': Permission denied";
    if (!view_starts(remark, start) || !view_ends(remark, end))
        return false;
    struct view name = view_slice(remark, strlen(start), remark.len - strlen(end));
    return !view_starts(name, "/") && (view_ends(name, "/.gitignore") || view_ends(name, "/.gitattributes")) &&
           !git_scope_may_read(scope, name);
}

bool git_caveats_add(struct git_caveats *caveats, const struct git_scope *scope, struct view notes, struct view remarks,
                     struct error *err)
{
    for (struct view remark; view_split(&remarks, '\n', &remark);)
        caveats->complained |= !git_caveats_is_expected(scope, remark);
    for (struct view note; field_next(&notes, &note);)
        if (!git_caveats_add_note(caveats, note, err))
            return false;
    return true;
}

static bool git_caveats_name(struct buf *out, const struct map *names, const struct git_scope *scope, const char *words,
                             const char *suffix)
{
    AUTO_STRINGS struct strings shown = {0};
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(names, &position));)
        if (git_scope_shows(scope, view_of(entry->key)))
            strings_add(&shown, entry->key);
    if (!shown.count)
        return false;
    strings_sort(&shown);
    buf_format(out, "[%s:", words);
    for (size_t i = 0; i < size_min(shown.count, MAX_NAMED); i++) {
        buf_append_string(out, i ? ", " : " ");
        git_scope_append_name(out, scope, view_of(shown.items[i]));
        buf_append_string(out, suffix);
    }
    if (shown.count > MAX_NAMED)
        buf_format(out, " and %zu more", shown.count - MAX_NAMED);
    buf_append_string(out, "]\n");
    return true;
}

bool git_caveats_write(struct buf *out, const struct git_caveats *caveats, const struct git_scope *scope)
{
    if (*scope->prefix) {
        buf_append_string(out, "[This is from the separate repository in ");
        git_scope_append_name(out, scope, VIEW(""));
        buf_append_string(out, "]\n");
    }
    bool named = git_caveats_name(
        out, &caveats->filtered, scope,
        "This tool runs no git filter, such as LFS, so it cannot tell whether these files differ, or how", "");
    named |= git_caveats_name(
        out, &caveats->unread, scope,
        "This tool cannot open these files, so it counts them as modified whether or not they are", "");
    named |= git_caveats_name(out, &caveats->dirty_submodules, scope,
                              "These submodules are dirty. To see the changes inside one, give it as the path, with "
                              "its slash",
                              "/");
    named |= git_caveats_name(out, &caveats->unsure_submodules, scope,
                              "This tool cannot tell whether anything has changed inside these submodules", "/");
    size_t closed = git_scope_count_withheld(scope, &caveats->unsure_submodules);
    if (closed)
        buf_format(out, "[Submodules that were not looked into because they may not be read: %zu]\n", closed);
    if (caveats->unapplied.count) {
        buf_append_string(out, "[Git's own answer may differ. These lead to files that this tool may not read, and "
                               "were not applied: ");
        strings_join(out, &caveats->unapplied, ", ");
        buf_append_string(out, "]\n");
    }
    if (caveats->replaced)
        buf_append_string(out, "[This repository has replace refs. This tool does not apply them, so git may show "
                               "other history.]\n");
    /* Git's own words are not passed on: they can quote a line of any file that the repository points it to. */
    if (caveats->complained)
        buf_append_string(out, "[Git gave a warning, so this may be incomplete. Run git with shell to see it.]\n");
    return named || closed;
}
