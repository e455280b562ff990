#include "sandbox/reader/git/linux/tool_jobs.h"

#include "sandbox/reader/git/linux/confinement.h"

#include <stdlib.h>

/* The real path of the folder that holds the objects and refs, or NULL. The caller frees it. */
static char *common_directory(struct runner runner)
{
    AUTO_BUF struct buf line = {0};
    runner.without_optional_files = true;
    if (!runner_ask(&line, &runner, "rev-parse --git-common-dir", NULL) || !line.len)
        return NULL;
    /* It is absolute, as the git directory is. */
    buf_truncate(&line, line.len - 1);
    return realpath(buf_string(&line), NULL);
}

static bool tool_job_run(struct finding *finding, tool_job *job, const struct runner *runner,
                         const struct person *person, struct view fields)
{
    AUTO_CHECKOUT struct checkout checkout = {0};
    AUTO_BUF struct buf replaced = {0};
    if (!checkout_open(&checkout, runner, person) ||
        !runner_ask(&replaced, &checkout.runner, "for-each-ref --count=1 --format=x refs/replace/", NULL))
        return false;
    if (replaced.len)
        finding_note(finding, GIT_NOTE_REPLACED, VIEW(""));
    if (person->lacks_system_config)
        finding_note(finding, GIT_NOTE_UNAPPLIED, VIEW("the system's config"));
    finding_note_each(finding, GIT_NOTE_UNAPPLIED, &checkout.unapplied);
    return job(finding, &checkout, fields);
}

static bool tool_job_find(struct finding *finding, tool_job *job, const struct runner *top, char *const *roots,
                          struct view fields, struct error *err)
{
    struct view masked;
    struct view folder;
    AUTO_STRINGS struct strings withheld = {0};
    if (!field_next(&fields, &masked) || !field_next(&fields, &folder))
        return error_set(err, ERROR_INVALID, "the question is malformed");
    for (struct view path; field_next(&masked, &path);)
        strings_take(&withheld, view_copy(path));
    AUTO_FREE char *work_tree = string_format("%s/%.*s", top->work_tree, VIEW_ARGS(folder));
    AUTO_FREE char *git_directory = string_format("%s/.git", work_tree);
    const struct runner nested = {.program = top->program, .git_directory = git_directory, .work_tree = work_tree};
    const struct runner *runner = folder.len ? &nested : top;

    CLEANUP(person_free) struct person person = {0};
    AUTO_STRINGS struct strings readable = {0};
    if (!person_load(&person, runner, roots))
        return error_set(err, ERROR_FAILED, "git cannot read its config");
    strings_extend(&readable, &person.files);
    for (; *roots; roots++)
        strings_add(&readable, *roots);
    if (!confinement_enter_parent(readable.items, &withheld, runner->program, err))
        return false;

    /* The workspace's own history, under another folder's name, would slip past the rules for its paths. */
    AUTO_FREE char *inner = folder.len ? common_directory(nested) : NULL;
    AUTO_FREE char *outer = folder.len ? common_directory(*top) : NULL;
    if (string_equal(inner, outer)) {
        finding_note(finding, GIT_NOTE_SHARED_HISTORY, VIEW(""));
        return true;
    }
    return ((!folder.len || (inner && outer)) && tool_job_run(finding, job, runner, &person, fields)) ||
           error_set(err, ERROR_FAILED, "git cannot read it");
}

bool tool_job_serve(struct buf *answer, tool_job *job, char *const *folders, struct view fields, struct error *err)
{
    AUTO_FINDING struct finding finding = {0};
    const struct runner top = {.program = runner_find_program(), .git_directory = folders[0], .work_tree = folders[1]};
    if (!top.program)
        finding_note(&finding, GIT_NOTE_NO_GIT, VIEW(""));
    else if (!tool_job_find(&finding, job, &top, folders + 1, fields, err))
        return false;
    field_add(answer, buf_view(&finding.text));
    for (size_t i = 0; i < finding.notes.count; i++)
        field_add(answer, view_of(finding.notes.items[i]));
    return true;
}
