#include "sandbox/reader/git/carry/linux/plumbing.h"

#include "core/os/file.h"
#include "sandbox/reader/git/linux/confinement.h"
#include "sandbox/reader/git/linux/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_UNKNOWN = 255 };
#define MAX_OUTPUT MIB(512)

static const char fixed_settings[] =
    "core.hooksPath=/dev/null core.fsmonitor= core.preloadIndex=false core.splitIndex=false core.commitGraph=false "
    "core.multiPackIndex=false core.logAllRefUpdates=true core.fsync=none index.threads=1 pack.threads=1";
static const char fixed_environment[] =
    "GIT_CONFIG_NOSYSTEM=1 GIT_ATTR_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0 GIT_NO_REPLACE_OBJECTS=1 GIT_LITERAL_PATHSPECS=1 "
    "GIT_REF_PARANOIA=1 HOME=/dev/null GIT_COMMITTER_NAME=Holdfast GIT_COMMITTER_EMAIL=holdfast@localhost";

void texts_free(struct map *texts)
{
    map_free(texts, free);
}

void texts_set(struct map *texts, struct view key, struct view value)
{
    char *copy = view_copy(value);
    void **slot = map_slot(texts, key);
    free(*slot);
    *slot = copy;
}

const char *texts_get(const struct map *texts, const char *key)
{
    const char *value = map_get(texts, view_of(key));
    return value ? value : "";
}

void texts_compare(struct strings *keys, const struct map *left, const struct map *right)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(left, &position));)
        if (!string_equal(entry->value, texts_get(right, entry->key)))
            strings_add(keys, entry->key);
    position = 0;
    for (const struct map_entry *entry; (entry = map_next(right, &position));)
        if (*(const char *)entry->value && !map_has(left, view_of(entry->key)))
            strings_add(keys, entry->key);
    strings_sort(keys);
}

/* In quotes, a path may hold the colon that separates them. */
static char *plumbing_quote_borrowed(const struct plumbing *git)
{
    AUTO_BUF struct buf list = {0};
    for (size_t i = 0; i < COUNT_OF(git->borrowed); i++) {
        if (!git->borrowed[i] || access(git->borrowed[i], F_OK) != 0)
            continue;
        buf_append_string(&list, list.len ? ":\"" : "\"");
        for (const char *at = git->borrowed[i]; *at; at++)
            buf_format(&list, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        buf_append_byte(&list, '"');
    }
    return string_format("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", buf_string(&list));
}

static void plumbing_become(const struct plumbing *git, const struct strings *arguments, const int *streams)
{
    AUTO_STRINGS struct strings environment = {0};
    words_add(&environment, fixed_environment);
    strings_take(&environment, string_format("GIT_DIR=%s", git->directory));
    strings_take(&environment, string_format("GIT_WORK_TREE=%s", git->work_tree));
    strings_take(&environment, string_format("GIT_OBJECT_DIRECTORY=%s", git->objects));
    strings_take(&environment, plumbing_quote_borrowed(git));
    if (git->index)
        strings_take(&environment, string_format("GIT_INDEX_FILE=%s", git->index));
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        if (dup2(streams[i], i) < 0)
            return;
    if (chdir(git->work_tree) == 0 && confinement_enter_writing_child(NULL))
        execve(git->program, arguments->items, environment.items);
    (void)!fd_write_all(STDERR_FILENO, VIEW("it could not be started"), "the error stream", NULL);
}

/* Files in place of pipes, so that neither process waits for the other. */
static int plumbing_open_stream(const char *path, int flags)
{
    return path ? open(path, flags | O_CLOEXEC, 0600) : (int)syscall(SYS_memfd_create, "git", 0);
}

static bool plumbing_read_stream(struct buf *out, int stream, struct error *err)
{
    return lseek(stream, 0, SEEK_SET) == 0 && fd_read_all(out, stream, MAX_OUTPUT, "git's answer", err);
}

static int plumbing_start(struct buf *out, const struct plumbing *git, struct view input,
                          const struct strings *arguments)
{
    AUTO_FD int given = plumbing_open_stream(git->input_file, O_RDONLY);
    AUTO_FD int answer = plumbing_open_stream(git->output_file, O_WRONLY | O_CREAT | O_TRUNC);
    AUTO_FD int remarks = plumbing_open_stream(NULL, 0);
    bool ready = given >= 0 && answer >= 0 && remarks >= 0 && fd_write_all(given, input, "git's input", NULL) &&
                 lseek(given, 0, SEEK_SET) == 0;
    pid_t child = ready ? fork() : -1;
    if (child == 0) {
        plumbing_become(git, arguments, (int[]){given, answer, remarks});
        _exit(STATUS_UNKNOWN);
    }
    if (child < 0) {
        error_format_errno(git->err, "cannot start git");
        return STATUS_UNKNOWN;
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (out && !plumbing_read_stream(out, answer, git->err))
        return STATUS_UNKNOWN;
    AUTO_BUF struct buf said = {0};
    if (status != 0 && plumbing_read_stream(&said, remarks, git->err))
        error_format(git->err, ERROR_FAILED, "git says: %.400s", said.len ? buf_string(&said) : "it ended early");
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_UNKNOWN;
}

int plumbing_status(struct buf *out, const struct plumbing *git, struct view input, const char *words, ...)
{
    AUTO_STRINGS struct strings arguments = {0};
    strings_add(&arguments, git->program);
    struct view rest = view_of(fixed_settings);
    for (struct view setting; view_split(&rest, ' ', &setting);) {
        strings_add(&arguments, "-c");
        strings_take(&arguments, view_copy(setting));
    }
    va_list values;
    va_start(values, words);
    rest = view_of(words);
    for (struct view word; view_split(&rest, ' ', &word);) {
        size_t at = view_find(word, VIEW("{}"));
        if (at == NOT_FOUND)
            strings_take(&arguments, view_copy(word));
        else
            strings_take(&arguments, string_format("%.*s%s%.*s", (int)at, word.data, va_arg(values, const char *),
                                                   VIEW_ARGS(view_from(word, at + 2))));
    }
    va_end(values);
    return plumbing_start(out, git, input, &arguments);
}
