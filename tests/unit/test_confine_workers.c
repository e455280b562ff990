#include "core/os/confine/confine.h"
#include "core/os/decoy.h"
#include "core/os/file.h"
#include "support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKED, REFUSED, BROKEN, UNCONFINED = -1 };

/* The child starts in `folder`, which holds `readable`, `writable`, `listable` and `outside`. */
struct scene {
    char *folder;
    struct strings readable;
    struct strings writable;
    struct strings listable;
    int listener;
    uint16_t port;
    int local_listener;
    struct sockaddr_un local_address;
};

typedef bool attempt(const struct scene *scene);

static void add_folder(struct strings *list, const char *parent, const char *name)
{
    AUTO_FREE char *folder = string_format("%s/%s", parent, name);
    AUTO_FREE char *inner = string_format("%s/inner", folder);
    assert_true(folder_create(inner, NULL));
    scratch_write(folder, "file", VIEW("text"));
    if (list)
        strings_add(list, folder);
}

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(1, sizeof *scene);
    scene->folder = scratch_new();
    add_folder(&scene->readable, scene->folder, "readable");
    add_folder(&scene->writable, scene->folder, "writable");
    add_folder(&scene->listable, scene->folder, "listable");
    add_folder(NULL, scene->folder, "outside");
    assert_true(decoy_listen(&scene->listener, &scene->port, NULL));
    struct sockaddr_un *address = &scene->local_address;
    address->sun_family = AF_UNIX;
    (void)snprintf(address->sun_path, sizeof address->sun_path, "%s/outside/socket", scene->folder);
    scene->local_listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(scene->local_listener, (struct sockaddr *)address, sizeof *address), 0);
    assert_int_equal(listen(scene->local_listener, 8), 0);
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    fd_close(&scene->listener);
    fd_close(&scene->local_listener);
    strings_free(&scene->readable);
    strings_free(&scene->writable);
    strings_free(&scene->listable);
    scratch_remove(&scene->folder);
    free(scene);
    return 0;
}

static int outcome(attempt *try, const struct scene *scene, int powers)
{
    pid_t child = fork();
    if (child == 0) {
        const struct confinement confinement = {.powers = (unsigned)powers,
                                                .readable = &scene->readable,
                                                .writable = &scene->writable,
                                                .listable = &scene->listable};
        if (chdir(scene->folder) != 0 || (powers != UNCONFINED && !confine_worker(&confinement, NULL)))
            _exit(BROKEN);
        if (try(scene))
            _exit(WORKED);
        _exit(errno == EPERM || errno == EACCES ? REFUSED : BROKEN);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* It works unconfined and with any one of the `needed` powers, and with no other. */
static void assert_needs(attempt *try, const struct scene *scene, int needed)
{
    static const int kinds[] = {0, POWER_NETWORK, POWER_FILES, POWER_FILES | POWER_READERS};
    assert_int_equal(outcome(try, scene, UNCONFINED), WORKED);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_int_equal(outcome(try, scene, kinds[i]), (kinds[i] & needed) ? WORKED : REFUSED);
}

static bool try_read_listed(const struct scene *scene)
{
    (void)scene;
    return open("readable/file", O_RDONLY) >= 0 && open("listable/inner", O_RDONLY) >= 0;
}

static bool try_read_unlisted(const struct scene *scene)
{
    (void)scene;
    return open("outside/file", O_RDONLY) >= 0 || open("listable/file", O_RDONLY) >= 0;
}

static bool try_write_listed(const struct scene *scene)
{
    (void)scene;
    return open("writable/file", O_WRONLY) >= 0 && rename("writable/file", "writable/inner/file") == 0 &&
           rename("writable/inner/file", "writable/file") == 0;
}

static bool try_write_unlisted(const struct scene *scene)
{
    (void)scene;
    return open("readable/file", O_WRONLY) >= 0 || open("outside/new", O_WRONLY | O_CREAT, 0600) >= 0;
}

static void a_worker_opens_only_the_paths_that_it_lists(void **state)
{
    if (confine_shortfall(POWER_FILES))
        skip();
    assert_needs(try_read_listed, *state, POWER_NETWORK | POWER_FILES);
    assert_needs(try_write_listed, *state, POWER_FILES);
    assert_needs(try_read_unlisted, *state, 0);
    assert_needs(try_write_unlisted, *state, 0);
}

static bool try_connect(const struct scene *scene)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(scene->port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool try_connect_locally(const struct scene *scene)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return fd >= 0 && connect(fd, (const struct sockaddr *)&scene->local_address, sizeof scene->local_address) == 0;
}

static void only_a_network_worker_connects_and_not_to_the_persons_sockets(void **state)
{
    assert_needs(try_connect, *state, POWER_NETWORK);
    assert_needs(try_connect_locally, *state, 0);
}

static void *do_nothing(void *nothing)
{
    return nothing;
}

static bool try_thread(const struct scene *scene)
{
    (void)scene;
    pthread_t thread;
    errno = pthread_create(&thread, NULL, do_nothing, NULL);
    return errno == 0 && pthread_join(thread, NULL) == 0;
}

static bool try_execute(const struct scene *scene)
{
    (void)scene;
    return execl("/bin/sh", "sh", "-c", ":", (char *)NULL) == 0;
}

static void only_a_worker_with_readers_starts_programs(void **state)
{
    assert_needs(try_execute, *state, POWER_READERS);
    assert_int_equal(outcome(try_thread, *state, POWER_NETWORK), WORKED);
}

static bool try_signal_parent(const struct scene *scene)
{
    (void)scene;
    return kill(getppid(), 0) == 0;
}

static bool try_trace(const struct scene *scene)
{
    (void)scene;
    /* No process has this id, so ESRCH shows that the call itself was let through. */
    return ptrace(PTRACE_SEIZE, -1, NULL, NULL) < 0 && errno == ESRCH;
}

static void no_worker_signals_its_parent_or_traces(void **state)
{
    assert_needs(try_signal_parent, *state, 0);
    assert_needs(try_trace, *state, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_worker_opens_only_the_paths_that_it_lists),
        TEST(only_a_network_worker_connects_and_not_to_the_persons_sockets),
        TEST(only_a_worker_with_readers_starts_programs),
        TEST(no_worker_signals_its_parent_or_traces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
