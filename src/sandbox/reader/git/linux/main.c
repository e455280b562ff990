/* holdfast-git JOB GIT_DIRECTORY WORK_TREE [ROOT...]: answers one question about a repository that may be hostile.
 * The question's fields come on standard input; a failure is a status and a line on standard error. It is apart from
 * holdfast-reader because loading libgit2 would slow every search. */
#include "core/base/strings.h"
#include "core/os/child_entry.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/reader/git/carry/linux/job.h"
#include "sandbox/reader/git/linux/confinement.h"
#include "sandbox/reader/git/linux/jobs.h"
#include "sandbox/reader/git/linux/merge.h"
#include "sandbox/reader/git/linux/tool_jobs.h"

#include <git2.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static const struct job {
    const char *name;
    job_answer *answer;   /* may be NULL if there is a fallback */
    const char *fallback; /* the arguments with which git gives the same answer, where libgit2 cannot; may be NULL */
    tool_job *tool;       /* in place of both */
} jobs[] = {
    {"tracked", .answer = tracked_answer, .fallback = "ls-files -z --cached --full-name"},
    {"head", .fallback = "symbolic-ref --quiet HEAD"},
    {"refreshed", .answer = refreshed_answer},
    {"pending", .answer = pending_answer},
    {"owner", .tool = owner_find},
    {"status", .tool = status_find},
    {"blobs", .tool = blobs_find},
    {"changes", .tool = changes_find},
    {"patch", .tool = patch_find},
    {"log", .tool = log_find},
};

/* Returns only on failure. */
static bool become_git(const char *git, const struct job *job, const struct query *query, struct error *err)
{
    if (!git)
        return error_set(err, ERROR_FAILED, "libgit2 cannot answer, and git is not installed");
    AUTO_STRINGS struct strings arguments = {0};
    words_add(&arguments, job->fallback);
    const struct runner runner = {.program = git, .git_directory = query->git_directory, .work_tree = query->work_tree};
    return runner_become(&runner, &arguments, err);
}

/* It reads only the system's own files, and fails without them. The gate has already checked who owns the repository.
 */
static bool load_library(void)
{
    static const int levels[] = {GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG, GIT_CONFIG_LEVEL_GLOBAL};
    bool loaded = git_libgit2_init() > 0 && git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0) == 0;
    for (size_t i = 0; loaded && i < COUNT_OF(levels); i++)
        loaded = git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "") == 0;
    return loaded;
}

static bool reader_serve(const struct job *job, char *const *folders, struct error *err)
{
    const char *git = job->fallback ? runner_find_program() : NULL;
    AUTO_BUF struct buf input = {0};
    AUTO_BUF struct buf answer = {0};
    if (!fd_read_all(&input, STDIN_FILENO, GIT_MAX_MESSAGE, "the question", err))
        return false;
    if (chdir(folders[1]) != 0)
        return error_errno(err, "cannot enter %s", folders[1]);
    if (job->tool)
        return tool_job_serve(&answer, job->tool, folders, buf_view(&input), err) &&
               fd_write_all(STDOUT_FILENO, buf_view(&answer), "the answer", err);
    bool loaded = load_library();
    if (!confinement_enter(folders + 1, git, err))
        return false;
    const struct query query = {folders[0], folders[1], buf_view(&input)};
    if (loaded && job->answer && job->answer(&answer, &query))
        return fd_write_all(STDOUT_FILENO, buf_view(&answer), "the answer", err);
    return job->fallback ? become_git(git, job, &query, err) : error_set(err, ERROR_FAILED, "its format is unknown");
}

/* A repository can keep git waiting for ever, so this must not outlive the worker that times it. If that has died
 * already, nobody holds the other end of the output. */
static void main_die_with_parent(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || (poll(&output, 1, 0) > 0 && (output.revents & POLLERR)))
        _exit(STATUS_ERROR);
}

int main(int count, char **arguments)
{
    process_close_from(STDERR_FILENO + 1);
    main_die_with_parent();
    struct error err;
    error_format(&err, ERROR_USAGE, "holdfast-git is started by holdfast, and is of no use by itself");
    /* Exit handlers may need calls that are refused by then. */
    if (count >= 2 && string_equal(arguments[1], "merge") && merge_serve(&err))
        _exit(STATUS_DONE);
    if (count >= 2 && string_equal(arguments[1], "carry") && carry_serve(&err))
        _exit(STATUS_DONE);
    for (size_t i = 0; count >= 4 && i < COUNT_OF(jobs); i++)
        if (string_equal(arguments[1], jobs[i].name) && reader_serve(&jobs[i], arguments + 2, &err))
            _exit(STATUS_DONE);
    (void)fprintf(stderr, "%s\n", err.message);
    _exit((int)error_status(&err));
}
