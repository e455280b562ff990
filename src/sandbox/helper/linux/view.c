#include "sandbox/helper/linux/view.h"

#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/proto/fields.h"
#include "sandbox/helper/linux/mounts.h"
#include "sandbox/helper/linux/namespaces.h"
#include "sandbox/reader/git/view_order.h"
#include "sandbox/tree/workspace/git_program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_MOUNTS = 64, MAX_SOURCES = 16 };

struct view_mount {
    char *target;
    int sources[MAX_SOURCES];
    size_t source_count;
};

/* The process ends with this stage, so nothing here is freed. */
struct view_stage {
    char *git_directory;
    char *job;
    char *program;
    struct strings roots;
    struct strings layers;
    struct strings readable;
    struct view_mount mounts[MAX_MOUNTS];
    size_t mount_count;
};

static void view_read_terms(struct view_stage *stage, struct view terms)
{
    char tag;
    for (struct view value; field_next_tagged(&terms, &tag, &value);) {
        if (tag == VIEW_GIT_DIRECTORY && !stage->git_directory)
            stage->git_directory = view_copy(value);
        else if (tag == VIEW_PROGRAM && value.len && !stage->program)
            stage->program = view_copy(value);
        else if (tag == VIEW_ROOT)
            strings_take(&stage->roots, view_copy(value));
        else if (tag == VIEW_LAYERS)
            strings_take(&stage->layers, view_copy(value));
        else if (tag == VIEW_READABLE)
            strings_take(&stage->readable, view_copy(value));
    }
}

/* It goes by the name, which is sound because no link is followed when the path is opened. */
static bool view_lies_within(const char *path, const struct strings *folders)
{
    if (strstr(path, "/../") || view_ends(view_of(path), "/.."))
        return false;
    for (size_t i = 0; i < folders->count; i++)
        if (path_within(path, folders->items[i]))
            return true;
    return false;
}

static bool view_add_target(struct view_stage *stage, const char *path, struct error *err)
{
    if (stage->mount_count == MAX_MOUNTS || !view_lies_within(path, &stage->roots))
        return error_set(err, ERROR_DENIED, "nothing may be mounted at %s", path);
    stage->mounts[stage->mount_count++].target = string_copy(path);
    return true;
}

static bool view_add_source(struct view_stage *stage, const char *path, struct error *err)
{
    struct view_mount *mount = stage->mount_count ? &stage->mounts[stage->mount_count - 1] : NULL;
    if (!mount || mount->source_count == MAX_SOURCES ||
        !(view_lies_within(path, &stage->roots) || view_lies_within(path, &stage->layers)))
        return error_set(err, ERROR_DENIED, "%s may not be mounted", path);
    int fd = mount->sources[mount->source_count++] = mounts_open_exactly(path, O_PATH | O_DIRECTORY);
    return fd >= 0 || error_errno(err, "cannot open %s", path);
}

static bool view_read_request(struct view_stage *stage, struct view request, struct error *err)
{
    char tag;
    for (struct view value; field_next_tagged(&request, &tag, &value);) {
        AUTO_FREE char *text = view_copy(value);
        if (tag == VIEW_JOB)
            string_replace(&stage->job, text);
        else if ((tag == VIEW_TARGET && !view_add_target(stage, text, err)) ||
                 (tag == VIEW_SOURCE && !view_add_source(stage, text, err)))
            return false;
    }
    return (stage->job && stage->git_directory && stage->roots.count) ||
           error_set(err, ERROR_INVALID, "the request is malformed");
}

/* Descriptors stand for the folders, whose names may hold commas and colons. With `xino`, the layers could not be
 * changed afterwards. */
static bool view_mount(const struct view_mount *wanted, struct error *err)
{
    AUTO_FD int target = mounts_open_exactly(wanted->target, O_PATH | O_DIRECTORY);
    if (target < 0)
        return error_errno(err, "cannot open %s", wanted->target);
    if (wanted->source_count == 1)
        return mounts_bind(wanted->sources[0], target, MOUNT_READ) ||
               error_errno(err, "cannot mount a folder on %s", wanted->target);
    AUTO_BUF struct buf options = {0};
    buf_append_string(&options, "userxattr,index=off,xino=off,lowerdir=");
    for (size_t i = 0; i < wanted->source_count; i++)
        buf_format(&options, "%s/proc/self/fd/%d", i ? ":" : "", wanted->sources[i]);
    AUTO_FREE char *place = string_format("/proc/self/fd/%d", target);
    return mount("holdfast", place, "overlay", MS_RDONLY | MS_NOSUID | MS_NODEV, buf_string(&options)) == 0 ||
           error_errno(err, "cannot mount an overlay on %s", wanted->target);
}

static bool view_prepare(struct view_stage *stage, const char *terms, const char *request, struct error *err)
{
    view_read_terms(stage, view_of(terms));
    if (!namespaces_enter_own(err) || !view_read_request(stage, view_of(request), err))
        return false;
    for (size_t i = 0; i < stage->mount_count; i++)
        if (!view_mount(&stage->mounts[i], err))
            return false;
    return true;
}

/* Landlock ignores a rule on a folder that a mount hides, so the rules are made afterwards. Returns only on failure. */
static bool view_become_reader(const struct view_stage *stage, const char *helpers, struct error *err)
{
    AUTO_STRINGS struct strings arguments = {0};
    AUTO_STRINGS struct strings listable = {0};
    AUTO_STRINGS struct strings variables = {0};
    strings_take(&arguments, string_format("%s/holdfast-git", helpers));
    strings_add(&arguments, stage->job);
    strings_add(&arguments, stage->git_directory);
    strings_extend(&arguments, &stage->roots);
    strings_add(&listable, "/");
    if (stage->program)
        strings_take(&variables, string_format(GIT_PROGRAM_VARIABLE "=%s", stage->program));
    process_environment(&variables);
    process_close_from(VIEW_DESCRIPTOR_OUTCOME);
    const struct confinement confinement = {
        .powers = POWER_READERS, .readable = &stage->readable, .listable = &listable};
    if (!confine_worker(&confinement, err))
        return false;
    execve(arguments.items[0], arguments.items, variables.items ? variables.items : (char *[]){NULL});
    return error_errno(err, "cannot run %s", arguments.items[0]);
}

/* The tree worker may not signal this process, and hangs up instead. */
static enum view_outcome view_supervise(pid_t reader)
{
    AUTO_FD int exited = (int)syscall(SYS_pidfd_open, reader, 0);
    struct pollfd watched[] = {{.fd = exited, .events = POLLIN}, {.fd = VIEW_DESCRIPTOR_OUTCOME}};
    while (exited >= 0 && poll(watched, COUNT_OF(watched), -1) < 0 && errno == EINTR)
        continue;
    kill(reader, SIGKILL);
    int status = -1;
    while (waitpid(reader, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0 ? VIEW_ANSWERED : VIEW_UNANSWERED;
}

int view_run(const char *helpers, const char *terms, const char *request)
{
    struct view_stage stage = {0};
    struct error err;
    process_close_from(VIEW_DESCRIPTOR_COUNT);
    (void)signal(SIGCHLD, SIG_DFL);
    bool prepared = view_prepare(&stage, terms, request, &err);
    pid_t reader = prepared ? fork() : -1;
    if (reader == 0) {
        (void)view_become_reader(&stage, helpers, &err);
        dprintf(STDERR_FILENO, "%s\n", err.message);
        return (int)error_status(&err);
    }
    if (reader < 0) {
        if (prepared)
            (void)error_errno(&err, "cannot start the git reader");
        dprintf(VIEW_DESCRIPTOR_OUTCOME, "%c%s", VIEW_UNMOUNTED, err.message);
        return (int)error_status(&err);
    }
    /* If the reader ends early, the worker must not go on writing its question to this process. */
    close(STDIN_FILENO);
    dprintf(VIEW_DESCRIPTOR_OUTCOME, "%c", view_supervise(reader));
    return STATUS_DONE;
}
