#include "sandbox/reader/git/carry/linux/job.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "sandbox/reader/git/linux/confinement.h"
#include "sandbox/reader/git/question.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void carry_say(struct carry *carry, enum carry_answer tag, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    field_add_tagged(&carry->answer, (char)tag, view_of(text));
}

bool carry_write(const char *path, struct view content, struct error *err)
{
    AUTO_FREE char *folder = view_copy((struct view){path, path_parent_length(view_of(path))});
    if (!folder_create(folder, err))
        return false;
    (void)unlink(path);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return fd >= 0 ? fd_write_all(fd, content, path, err) : error_errno(err, "cannot create %s", path);
}

static void carry_free(struct carry *carry)
{
    if (!carry->shares_base)
        side_free(&carry->base);
    if (carry->shares_tree)
        carry->result.tree = (struct map){0};
    side_free(&carry->draft);
    side_free(&carry->real);
    side_free(&carry->result);
    buf_free(&carry->answer);
    buf_free(&carry->settings);
    buf_free(&carry->mentioned);
    strings_free(&carry->staged);
    free(carry->imported);
}

static bool carry_compare(struct carry *carry)
{
    AUTO_STRINGS struct strings paths = {0};
    if (!side_read_index(&carry->base) || !side_read_index(&carry->draft))
        return false;
    texts_compare(&paths, &carry->base.index, &carry->draft.index);
    texts_compare(&paths, &carry->base.skipped, &carry->draft.skipped);
    texts_compare(&paths, &carry->base.assumed, &carry->draft.assumed);
    if (!paths.count)
        field_add_tagged(&carry->answer, CARRY_SAME, VIEW(""));
    return true;
}

/* Git's status says that some files differ, which is no failure. */
static bool carry_refresh(struct carry *carry)
{
    const char *work_trees[] = {carry->base.common, carry->draft.common};
    struct plumbing git = carry->result.git;
    for (size_t i = 0; i < COUNT_OF(work_trees); i++) {
        git.work_tree = work_trees[i];
        if (access(git.work_tree, F_OK) == 0 &&
            plumbing_status(NULL, &git, VIEW(""),
                            "update-index -q --unmerged --ignore-missing --ignore-submodules --refresh") > 1)
            return false;
    }
    return true;
}

/* An operation remembers where HEAD was, and fails at its end if that has moved. */
static bool carry_must_wait(struct carry *carry)
{
    const char *theirs = side_operation(&carry->real);
    const char *ours = side_operation(&carry->draft);
    bool head_moved = !string_equal(carry->base.commit, carry->real.commit) ||
                      !string_equal(texts_get(&carry->base.refs, "HEAD"), texts_get(&carry->real.refs, "HEAD"));
    bool real_went_on = !side_shares_operation(&carry->base, &carry->real);
    bool draft_went_on = !side_shares_operation(&carry->base, &carry->draft);
    AUTO_STRINGS struct strings moved = {0};
    texts_compare(&moved, &carry->base.refs, &carry->draft.refs);
    /* That one never lands, so it is no work that would have to wait. */
    bool refs_moved = moved.count > (size_t)strings_contain(&moved, "ORIG_HEAD");
    if (ours && draft_went_on)
        carry_say(carry, CARRY_UNDER_WAY, "%s", ours);
    if (side_shares_operation(&carry->draft, &carry->real))
        return false;
    if (theirs && real_went_on && (refs_moved || (ours && draft_went_on)))
        carry_say(carry, CARRY_HELD, "a %s is under way outside, and" CARRY_BUSY, theirs);
    else if (ours && draft_went_on && (head_moved || real_went_on))
        carry_say(carry, CARRY_HELD, "HEAD has moved outside, so the draft's %s" CARRY_BUSY, ours);
    else
        return false;
    return true;
}

static bool carry_over(struct carry *carry)
{
    bool same = string_equal(carry->base.common, carry->real.common);
    if (!side_read(&carry->draft) || !side_read(&carry->real) || (!same && !side_read(&carry->base)))
        return false;
    if (same) {
        side_free(&carry->base);
        carry->base = carry->real;
        carry->shares_base = true;
    }
    if (carry_must_wait(carry) || (!carry->joining && carry_is_apart(carry)))
        return carry_list_added(carry);
    return carry_shallow(carry) && carry_refs(carry) && carry_stash(carry) && carry_files(carry) &&
           carry_settings(carry) && carry_index(carry) && (!carry->landing || carry_describe(carry));
}

static bool carry_answer(char *const *fields, struct error *err)
{
    AUTO_FREE char *result = path_join(fields[CARRY_FOLDER], CARRY_RESULT);
    AUTO_FREE char *made = path_join(fields[CARRY_FOLDER], CARRY_MADE "/objects");
    AUTO_FREE char *empty = path_join(fields[CARRY_FOLDER], "work-tree");
    const char *purpose = fields[CARRY_PURPOSE];
    const struct plumbing git = {
        .program = fields[CARRY_PROGRAM],
        .work_tree = empty,
        .objects = made,
        .borrowed = {fields[CARRY_REAL_OBJECTS], fields[CARRY_DRAFT_OBJECTS], fields[CARRY_STEP_OBJECTS]},
        .err = err};
    CLEANUP(carry_free)
    struct carry carry = {.folder = fields[CARRY_FOLDER],
                          .landing = string_starts(purpose, CARRY_LAND),
                          .joining = string_equal(purpose, CARRY_JOIN),
                          .fresh = string_equal(purpose, CARRY_LAND_NEW),
                          .err = err};
    side_open(&carry.base, &git, fields[CARRY_BASE], fields[CARRY_OWN]);
    side_open(&carry.draft, &git, fields[CARRY_DRAFT], fields[CARRY_OWN]);
    side_open(&carry.real, &git, fields[CARRY_REAL], fields[CARRY_OWN]);
    side_open(&carry.result, &git, result, fields[CARRY_OWN]);
    bool (*job)(struct carry *) = carry_over;
    if (string_equal(purpose, CARRY_COMPARE))
        job = carry_compare;
    else if (string_equal(purpose, CARRY_REFRESH))
        job = carry_refresh;
    else if (string_equal(purpose, CARRY_BETWEEN))
        job = carry_list_between;
    return folder_create(made, err) && folder_create(empty, err) && job(&carry) &&
           fd_write_all(STDOUT_FILENO, buf_view(&carry.answer), "the answer", err);
}

bool carry_serve(struct error *err)
{
    AUTO_BUF struct buf question = {0};
    AUTO_STRINGS struct strings fields = {0};
    if (!fd_read_all(&question, STDIN_FILENO, GIT_MAX_MESSAGE, "the question", err))
        return false;
    struct view rest = buf_view(&question);
    while (fields.count < CARRY_FIELDS)
        strings_take(&fields, field_take(&rest));
    digest_prepare();
    if (confinement_enter_writer(fields.items + CARRY_BASE, fields.items[CARRY_FOLDER], fields.items[CARRY_PROGRAM],
                                 err) &&
        carry_answer(fields.items, err))
        return true;
    /* The tree worker passes one line on. */
    for (char *at = err->message; *at; at++)
        *at = (char)(*at == '\n' ? ' ' : *at);
    return false;
}
