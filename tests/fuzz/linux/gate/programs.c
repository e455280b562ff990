/* The workers that the gate starts: their real code, each as a simulated process. CMakeLists.txt renames each `main`,
 * and has the linker send the wrapped functions here. */
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "core/os/process.h"
#include "core/os/service.h"
#include "processes.h"
#include "sandbox/tree/workspace/deputy.h"
#include "sandbox/tree/workspace/holders.h"
#include "trial.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int store_main(int count, char **arguments);
int net_main(int count, char **arguments);
int mcp_main(int count, char **arguments);
int records_main(int count, char **arguments);
int tree_main(void);
int launcher_main(void);
int catalog_main(void);

__typeof__(process_spawn) __wrap_process_spawn;
__typeof__(kill) __wrap_kill;
__typeof__(waitpid) __wrap_waitpid;
__typeof__(_exit) __wrap__exit, __real__exit;
__typeof__(child_enter) __wrap_child_enter;
__typeof__(process_close_from) __wrap_process_close_from;
__typeof__(confine_worker) __wrap_confine_worker;
__typeof__(confine_narrow) __wrap_confine_narrow;
__typeof__(deputy_start) __wrap_deputy_start;
__typeof__(holders_ask_deputy) __wrap_holders_ask_deputy;
__typeof__(service_open) __wrap_service_open, __real_service_open;
__typeof__(inbox_next) __wrap_inbox_next, __real_inbox_next;

static int programs_run_tree(int count, char **arguments)
{
    (void)count, (void)arguments;
    return tree_main();
}

static int programs_run_launcher(int count, char **arguments)
{
    (void)count, (void)arguments;
    return launcher_main();
}

static int programs_run_catalog(int count, char **arguments)
{
    (void)count, (void)arguments;
    return catalog_main();
}

static void programs_serve_probe(void *context, struct task *task, struct message *order)
{
    (void)context, (void)order;
    task_reply(task, NULL, NULL, VIEW(""));
}

/* The real one starts gates of its own, and listens on loopback. This one proves nothing. */
static int programs_run_probe(int count, char **arguments)
{
    (void)count, (void)arguments;
    static const struct service_entry entries[] = {{"probe", programs_serve_probe, false}, {0}};
    struct loop *loop = NULL;
    REQUIRE(loop_open(&loop, NULL));
    const struct service *service =
        service_open(loop, processes_channel(), &(struct service_setup){.entries = entries}, NULL);
    while (service_is_open(service))
        loop_turn(loop);
    return STATUS_DONE;
}

static const struct program programs[] = {
    {"store", store_main},
    {"tree", programs_run_tree},
    {"launcher", programs_run_launcher},
    {"net", net_main},
    {"catalog", programs_run_catalog},
    {"probe", programs_run_probe},
    {"records", records_main},
    {"mcp", mcp_main},
};

bool __wrap_process_spawn(pid_t *pid, const struct spawn *spawn, struct error *err)
{
    (void)err;
    const struct program *program = NULL;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (string_equal(spawn->arguments[0] + strlen("holdfast-"), programs[i].name))
            program = &programs[i];
    REQUIRE(program && spawn->fd_count == CHILD_CHANNEL_FD + 1);
    for (char *const *word = spawn->arguments; *word; word++)
        REQUIRE(!holds(view_of(*word), trial.key));
    for (char *const *variable = spawn->environment; variable && *variable; variable++)
        REQUIRE(program->main == store_main || !holds(view_of(*variable), trial.key));
    *pid = processes_start(program, spawn->arguments, spawn->environment, spawn->fds[CHILD_CHANNEL_FD]);
    return true;
}

/* The tree worker gets the key only to write it back into the file that holds it already. */
static bool programs_may_get_key(const struct program *program, const struct message *message)
{
    if (program->main == net_main)
        return string_equal(processes_first_argument(), "model");
    return program->main == programs_run_tree && message_is(message, "unmasked");
}

bool __wrap_inbox_next(struct inbox *inbox, struct message *message, struct error *err)
{
    bool usable = __real_inbox_next(inbox, message, err);
    const struct program *program = processes_current();
    if (!usable || !message->json || !program || programs_may_get_key(program, message))
        return usable;
    AUTO_BUF struct buf text = {0};
    json_write(&text, message->json);
    const bool the_worker_lacks_the_key =
        !holds(buf_view(&text), trial.key) && !holds(buf_view(&message->body), trial.key);
    REQUIRE(the_worker_lacks_the_key);
    return usable;
}

int __wrap_kill(pid_t pid, int number)
{
    REQUIRE(pid >= FIRST_SIMULATED_PID && (number == SIGKILL || number == SIGCONT));
    if (number == SIGKILL)
        processes_kill(pid);
    return 0;
}

pid_t __wrap_waitpid(pid_t pid, int *status, int options)
{
    REQUIRE(pid >= FIRST_SIMULATED_PID && ((options & WNOHANG) || !processes_is_running(pid)));
    if (status)
        *status = 0;
    return processes_is_running(pid) ? 0 : pid;
}

void __wrap__exit(int status)
{
    if (processes_current())
        processes_exit();
    __real__exit(status);
}

/* All share one table of descriptors, so a channel does not have the usual number. */
struct service *__wrap_service_open(struct loop *loop, int fd, const struct service_setup *setup,
                                    const struct error *unconfined)
{
    (void)fd;
    return __real_service_open(loop, processes_channel(), setup, unconfined);
}

int __wrap_child_enter(void)
{
    return processes_channel();
}

void __wrap_process_close_from(int first)
{
    (void)first;
}

bool __wrap_confine_narrow(const struct confinement *confinement, struct error *err)
{
    return __wrap_confine_worker(confinement, err);
}

bool __wrap_confine_worker(const struct confinement *confinement, struct error *err)
{
    (void)confinement, (void)err;
    return true;
}

/* No other program has a file of the scene open. */
int __wrap_deputy_start(void)
{
    return 0;
}

bool __wrap_holders_ask_deputy(int deputy, struct map *files, bool writing)
{
    (void)deputy, (void)files, (void)writing;
    return true;
}
