#include "ui/demo/demo.h"

#include "core/os/child_entry.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "ui/demo/project.h"
#include "ui/demo/server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leaves the process with the server's three descriptors only, so that it holds no terminal or channel open. */
static bool keep_own_descriptors(struct server *server)
{
    int *own[] = {&server->endpoint, &server->listener, &server->lifeline};
    int count = (int)COUNT_OF(own);
    int first = STDERR_FILENO + 1;
    for (int i = 0; i < count; i++)
        *own[i] = fcntl(*own[i], F_DUPFD, first + count);
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < first; fd++)
        if (null < 0 || dup2(null, fd) < 0)
            return false;
    for (int i = 0; i < count; i++)
        if (*own[i] < 0 || (*own[i] = dup2(*own[i], first + i)) < 0)
            return false;
    process_close_from(first + count);
    return true;
}

/* In a session of its own, the server misses the terminal's signals, and lives to tidy up if Holdfast is killed. */
static _Noreturn void become_server(struct server *server, const char *folder)
{
    if (setsid() < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR || !keep_own_descriptors(server))
        _exit(STATUS_ERROR);
    server_run(server);
    project_remove(folder);
    _exit(STATUS_DONE);
}

static bool set_stage(struct demo *demo, struct error *err)
{
    AUTO_FD int endpoint = -1;
    AUTO_FD int listener = -1;
    uint16_t endpoint_port = 0;
    uint16_t listener_port = 0;
    if (!server_listen(&endpoint, &endpoint_port, err) || !server_listen(&listener, &listener_port, err))
        return false;
    AUTO_FREE char *theft_command = project_theft_command(listener_port);
    int ends[2];
    if (!project_create(&demo->folder, theft_command, err) || !fd_pipe(ends, err))
        return false;
    AUTO_FD int lifeline = ends[0];
    AUTO_FD int held = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(err, "cannot start the demo's script");
    if (pid == 0)
        become_server(&(struct server){endpoint, listener, lifeline, theft_command}, demo->folder);
    demo->server = pid;
    demo->lifeline = fd_take(&held);
    /* This process becomes the gate, and the server must last as long as that. */
    (void)fcntl(demo->lifeline, F_SETFD, 0);
    demo->base_url = string_format("http://127.0.0.1:%u/v1", (unsigned)endpoint_port);
    return true;
}

bool demo_start(struct demo *demo, struct error *err)
{
    *demo = (struct demo){.model = "demo-script", .prompt = "The test in test.sh fails. Find the bug and fix it."};
    if (set_stage(demo, err))
        return true;
    demo_stop(demo);
    return false;
}

void demo_stop(struct demo *demo)
{
    if (demo->server > 0) {
        kill(demo->server, SIGKILL);
        while (waitpid(demo->server, NULL, 0) < 0 && errno == EINTR)
            continue;
        fd_close(&demo->lifeline);
    }
    if (demo->folder)
        project_remove(demo->folder);
    free(demo->folder);
    free(demo->base_url);
    *demo = (struct demo){0};
}
