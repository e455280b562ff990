#include "sandbox/reader/git/linux/runner.h"

#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/reader/git/linux/confinement.h"
#include "sandbox/reader/git/question.h"
#include "sandbox/tree/workspace/git_program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* No monitor and no threads, which git could not start, and no warnings about what a later commit would do. */
static const char fixed_settings[] = "core.fsmonitor= core.preloadIndex=false index.threads=1 core.quotePath=false "
                                     "core.safecrlf=false diff.autoRefreshIndex=true log.mailmap=false "
                                     "advice.sparseIndexExpanded=false";
/* A replace ref could show a denied file's content under a readable name. Without a home, git gives up at any setting
 * that starts with a tilde, so it gets one that holds nothing. */
static const char fixed_environment[] =
    "GIT_CONFIG_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0 GIT_NO_REPLACE_OBJECTS=1 HOME=/dev/null";

/* Confines a new child, and fills in git's environment. */
typedef bool runner_preparation(struct strings *environment, const struct runner *runner, struct error *err);

void words_add(struct strings *list, const char *words)
{
    struct view rest = view_of(words);
    for (struct view word; view_split(&rest, ' ', &word);)
        strings_take(list, view_copy(word));
}

char *pathspec_of(struct view path)
{
    return string_format(":(literal)%.*s", VIEW_ARGS(path));
}

void runner_add_path(struct strings *arguments, const struct runner *runner, const char *path)
{
    strings_add(arguments, "--");
    if (*path)
        strings_take(arguments, pathspec_of(view_of(path)));
    for (size_t i = 0; runner->excluded && i < runner->excluded->count; i++)
        strings_take(arguments, string_format(":(exclude,literal)%s", runner->excluded->items[i]));
}

const char *runner_find_program(void)
{
    const char *chosen = getenv(GIT_PROGRAM_VARIABLE);
    return chosen ? chosen : git_program_of_system();
}

static bool runner_execute(const struct runner *runner, const struct strings *arguments,
                           const struct strings *environment, struct error *err)
{
    AUTO_STRINGS struct strings settings = {0};
    if (runner->settings)
        strings_extend(&settings, runner->settings);
    words_add(&settings, fixed_settings);
    AUTO_STRINGS struct strings line = {0};
    strings_add(&line, runner->program);
    strings_add(&line, "--no-pager");
    strings_take(&line, string_format("--git-dir=%s", runner->git_directory));
    strings_take(&line, string_format("--work-tree=%s", runner->work_tree));
    for (size_t i = 0; i < settings.count; i++) {
        strings_add(&line, "-c");
        strings_add(&line, settings.items[i]);
    }
    strings_extend(&line, arguments);
    if (chdir(runner->work_tree) == 0)
        execve(runner->program, line.items, environment->items);
    return error_errno(err, "cannot run %s in %s", runner->program, runner->work_tree);
}

bool runner_become(const struct runner *runner, const struct strings *arguments, struct error *err)
{
    AUTO_STRINGS struct strings environment = {0};
    words_add(&environment, fixed_environment);
    return runner_execute(runner, arguments, &environment, err);
}

static bool runner_start(struct buf *out, const struct runner *runner, const struct strings *arguments,
                         struct view input, runner_preparation *prepare)
{
    /* The input is a file, so that git never waits for more of it while this process waits for git. */
    AUTO_FD int given = (int)syscall(SYS_memfd_create, "input", 0);
    int ends[2];
    if (given < 0 || !fd_write_all(given, input, "git's input", NULL) || lseek(given, 0, SEEK_SET) != 0 ||
        !fd_pipe(ends, NULL))
        return false;
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        struct strings environment = {0};
        struct error err;
        error_format(&err, ERROR_FAILED, "cannot start git");
        if (dup2(given, STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0 &&
            prepare(&environment, runner, &err) && getppid() == parent)
            (void)!runner_execute(runner, arguments, &environment, &err);
        (void)fprintf(stderr, "%s\n", err.message);
        _exit((int)error_status(&err));
    }
    fd_close(&ends[1]);
    bool heard = child > 0 && fd_read_all(out, ends[0], GIT_MAX_MESSAGE, "git's answer", NULL);
    fd_close(&ends[0]);
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return heard && status == 0;
}

static bool runner_prepare_plain(struct strings *environment, const struct runner *runner, struct error *err)
{
    words_add(environment, fixed_environment);
    return (!runner->without_optional_files || confinement_hide_optional_files(err)) && confinement_enter_child(err);
}

bool runner_run(struct buf *out, const struct runner *runner, const struct strings *arguments, struct view input)
{
    return runner_start(out, runner, arguments, input, runner_prepare_plain);
}

bool runner_ask(struct buf *out, const struct runner *runner, const char *words, const char *path)
{
    AUTO_STRINGS struct strings arguments = {0};
    words_add(&arguments, words);
    if (path)
        runner_add_path(&arguments, runner, path);
    return runner_run(out, runner, &arguments, VIEW(""));
}

/* Devices stay out of reach, since reading a terminal would take its input away. */
static bool runner_prepare_for_settings(struct strings *environment, const struct runner *runner, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_STRINGS struct strings roots = {0};
    if (!folder_list(&names, "/", err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!string_equal(names.items[i], "dev"))
            strings_take(&roots, string_format("/%s", names.items[i]));
    strings_add(&roots, runner->work_tree);
    strings_add(&roots, runner->git_directory);
    if (runner->without_system_config)
        strings_add(environment, "GIT_CONFIG_NOSYSTEM=1");
    process_environment(environment);
    strings_add(environment, "GIT_OPTIONAL_LOCKS=0");
    return confinement_enter(roots.items, runner->program, err);
}

bool runner_list_all_settings(struct buf *out, const struct runner *runner)
{
    AUTO_STRINGS struct strings arguments = {0};
    words_add(&arguments, "config --list -z --show-scope");
    return runner_start(out, runner, &arguments, VIEW(""), runner_prepare_for_settings);
}
