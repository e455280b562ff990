/* holdfast-git JOB GIT_DIRECTORY WORK_TREE [ROOT...]: answers one question about a repository that may be hostile.
 * Each name of the answer ends with a NUL; a failure is a status and a line on standard error. It is apart from
 * holdfast-reader because loading libgit2 would slow every search. */
#include "core/base/strings.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/reader/git/linux/cell.h"

#include <git2.h>
#include <stdio.h>
#include <unistd.h>

struct job {
    const char *name;
    /* False if libgit2 cannot read this repository. */
    bool (*answer)(struct buf *names, const char *git_directory);
    const char *const *fallback; /* the arguments with which git gives the same answer */
};

/* The index alone is opened, so none of the repository's settings is read. */
static bool list_tracked(struct buf *names, const char *git_directory)
{
    AUTO_FREE char *path = string_format("%s/index", git_directory);
    git_index *index = NULL;
    if (git_index_open(&index, path) != 0)
        return false;
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        buf_append_string(names, git_index_get_byindex(index, i)->path);
        buf_append_byte(names, '\0');
    }
    git_index_free(index);
    return true;
}

static const struct job jobs[] = {
    {"tracked", list_tracked, (const char *const[]){"ls-files", "-z", "--cached", "--full-name", NULL}},
};

/* PATH is not searched: the workspace may be on it. */
static const char *const git_programs[] = {"/usr/local/bin/git", "/usr/bin/git", "/bin/git"};

static const char *find_git(void)
{
    for (size_t i = 0; i < COUNT_OF(git_programs); i++)
        if (access(git_programs[i], X_OK) == 0)
            return git_programs[i];
    return NULL;
}

/* Returns only on failure. Git stays in the cell, where it can start nothing that the repository names. */
static bool become_git(const char *git, const struct job *job, char *const *folders, struct error *err)
{
    if (!git)
        return error_set(err, ERROR_FAILED, "libgit2 cannot read its format, and git is not installed");
    AUTO_STRINGS struct strings arguments = {0};
    strings_add(&arguments, git);
    strings_take(&arguments, string_format("--git-dir=%s", folders[0]));
    strings_take(&arguments, string_format("--work-tree=%s", folders[1]));
    strings_add(&arguments, "-c");
    strings_add(&arguments, "core.fsmonitor=");
    for (const char *const *argument = job->fallback; *argument; argument++)
        strings_add(&arguments, *argument);
    AUTO_STRINGS struct strings environment = {0};
    strings_add(&environment, "GIT_CONFIG_NOSYSTEM=1");
    strings_add(&environment, "GIT_OPTIONAL_LOCKS=0");
    execve(git, arguments.items, environment.items);
    return error_errno(err, "cannot run %s", git);
}

static bool serve(const struct job *job, char *const *folders, struct error *err)
{
    const char *git = find_git();
    AUTO_BUF struct buf names = {0};
    if (chdir(folders[1]) != 0)
        return error_errno(err, "cannot enter %s", folders[1]);
    /* It reads only the system's own files, and fails without them. */
    bool loaded = git_libgit2_init() > 0;
    if (!cell_enter(folders + 1, git, err))
        return false;
    if (loaded && job->answer(&names, folders[0]))
        return fd_write_all(STDOUT_FILENO, buf_view(&names), "the answer", err);
    return become_git(git, job, folders, err);
}

int main(int count, char **arguments)
{
    process_close_from(STDERR_FILENO + 1);
    struct error err;
    error_format(&err, ERROR_USAGE, "holdfast-git is started by holdfast, and is of no use by itself");
    /* Exit handlers may need calls that are refused by then. */
    for (size_t i = 0; count >= 4 && i < COUNT_OF(jobs); i++)
        if (string_equal(arguments[1], jobs[i].name) && serve(&jobs[i], arguments + 2, &err))
            _exit(STATUS_DONE);
    (void)fprintf(stderr, "%s\n", err.message);
    _exit(error_status(&err));
}
