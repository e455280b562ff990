#include "core/os/clock.h"
#include "core/os/confine/confine.h"
#include "core/os/file.h"
#include "support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <curses.h>

enum { WORKED, REFUSED, BROKEN, UNCONFINED = -1 };

/* Made before confinement, so that each attempt is one system call. */
struct scene {
    char *folder;
    char *file;
    struct sockaddr_un address;
    int listener;
    int client;
    int master;
    int terminal;
    pid_t parent;
};

typedef bool attempt(const struct scene *scene);

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(1, sizeof *scene);
    scene->folder = scratch_new();
    scene->file = string_format("%s/file", scene->folder);
    scratch_write(scene->folder, "file", VIEW("text"));
    scene->address.sun_family = AF_UNIX;
    (void)snprintf(scene->address.sun_path, sizeof scene->address.sun_path, "%s/socket", scene->folder);
    scene->listener = socket(AF_UNIX, SOCK_STREAM, 0);
    scene->client = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(scene->listener, (struct sockaddr *)&scene->address, sizeof scene->address), 0);
    assert_int_equal(listen(scene->listener, 4), 0);
    scene->master = posix_openpt(O_RDWR | O_NOCTTY);
    assert_int_equal(grantpt(scene->master) | unlockpt(scene->master), 0);
    scene->terminal = open(ptsname(scene->master), O_RDWR | O_NOCTTY);
    assert_int_equal(ioctl(scene->master, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80}), 0);
    scene->parent = getpid();
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    fd_close(&scene->listener);
    fd_close(&scene->client);
    fd_close(&scene->master);
    fd_close(&scene->terminal);
    scratch_remove(&scene->folder);
    free(scene->file);
    free(scene);
    return 0;
}

static int exit_code(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int outcome(attempt *try, const struct scene *scene, int role)
{
    pid_t child = fork();
    if (child != 0)
        return exit_code(child);
    if (role != UNCONFINED && !confine_self((enum role)role, NULL))
        _exit(BROKEN);
    if (try(scene))
        _exit(WORKED);
    _exit(errno == EPERM ? REFUSED : BROKEN);
}

static void assert_always_refused(attempt *try, const struct scene *scene)
{
    for (int role = ROLE_AGENT; role <= ROLE_READER; role++)
        assert_int_equal(outcome(try, scene, role), REFUSED);
    assert_int_equal(outcome(try, scene, UNCONFINED), WORKED);
}

static bool try_open(const struct scene *scene)
{
    return open(scene->file, O_RDONLY) >= 0;
}

static bool try_stat(const struct scene *scene)
{
    struct stat status;
    return fstatat(AT_FDCWD, scene->file, &status, AT_EMPTY_PATH) == 0;
}

static bool try_unlink(const struct scene *scene)
{
    return unlink(scene->file) == 0;
}

static bool try_socket(const struct scene *scene)
{
    return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}

static bool try_connect(const struct scene *scene)
{
    return connect(scene->client, (const struct sockaddr *)&scene->address, sizeof scene->address) == 0;
}

static bool try_execute(const struct scene *scene)
{
    return execl("/bin/sh", "sh", "-c", "exit 0", (char *)NULL) == 0;
}

static bool try_fork(const struct scene *scene)
{
    return fork() >= 0;
}

static bool try_signal(const struct scene *scene)
{
    return kill(scene->parent, SIGWINCH) == 0;
}

static bool try_signal_by_descriptor(const struct scene *scene)
{
    return fcntl(scene->client, F_SETOWN, scene->parent) == 0 || fcntl(scene->client, F_SETFL, O_ASYNC) == 0;
}

static bool try_resize(const struct scene *scene)
{
    return ioctl(scene->terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 1, .ws_col = 1}) == 0;
}

static bool try_terminal_modes(const struct scene *scene)
{
    struct termios modes;
    return tcgetattr(scene->terminal, &modes) == 0 && tcsetattr(scene->terminal, TCSADRAIN, &modes) == 0;
}

static bool try_executable_memory(const struct scene *scene)
{
    return mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static void ignore_signal(int number)
{
}

static bool try_ordinary_work(const struct scene *scene)
{
    AUTO_FREE char *large = memory_new(MIB(8), 1);
    large = memory_resize(large, MIB(32), 1);
    return large[0] == 0 && clock_timestamp(clock_wall_ms()).text[0] == '2' && poll(NULL, 0, 1) == 0 &&
           usleep(1) == 0 && signal(SIGUSR1, ignore_signal) != SIG_ERR && raise(SIGUSR1) == 0;
}

static void a_confined_process_cannot_reach_files(void **state)
{
    assert_always_refused(try_open, *state);
    assert_always_refused(try_stat, *state);
    assert_always_refused(try_unlink, *state);
}

static void a_confined_process_cannot_connect(void **state)
{
    assert_always_refused(try_socket, *state);
    assert_always_refused(try_connect, *state);
}

static void a_confined_process_cannot_execute_or_fork(void **state)
{
    assert_always_refused(try_execute, *state);
    assert_always_refused(try_fork, *state);
}

static void a_confined_process_cannot_signal_another(void **state)
{
    assert_always_refused(try_signal, *state);
    assert_always_refused(try_signal_by_descriptor, *state);
    assert_always_refused(try_resize, *state);
}

static void each_role_has_only_its_own_extras(void **state)
{
    for (int role = ROLE_AGENT; role <= ROLE_READER; role++) {
        assert_int_equal(outcome(try_ordinary_work, *state, role), WORKED);
        assert_int_equal(outcome(try_terminal_modes, *state, role), role == ROLE_UI ? WORKED : REFUSED);
        assert_int_equal(outcome(try_executable_memory, *state, role), role == ROLE_READER ? WORKED : REFUSED);
    }
}

static bool draw_and_read_a_key(const struct scene *scene)
{
    FILE *stream = fdopen(scene->terminal, "r+");
    if (!stream || !newterm("xterm", stream, stream) || !confine_self(ROLE_UI, NULL))
        return false;
    struct winsize size;
    return raw() == OK && ioctl(scene->terminal, TIOCGWINSZ, &size) == 0 && resizeterm(30, 100) == OK &&
           flushinp() == OK && addstr("drawn") == OK && refresh() == OK && write(scene->master, "k", 1) == 1 &&
           getch() == 'k' && endwin() == OK;
}

static void the_confined_ui_still_draws_and_reads_keys(void **state)
{
    const struct scene *scene = *state;
    assert_int_equal(outcome(draw_and_read_a_key, scene, UNCONFINED), WORKED);
    AUTO_BUF struct buf shown = {0};
    while (view_find(buf_view(&shown), VIEW("drawn")) == NOT_FOUND) {
        assert_int_equal(poll(&(struct pollfd){.fd = scene->master, .events = POLLIN}, 1, 10000), 1);
        ssize_t count = read(scene->master, buf_reserve(&shown, KIB(4)), KIB(4));
        assert_true(count > 0);
        buf_commit(&shown, (size_t)count);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_confined_process_cannot_reach_files),     TEST(a_confined_process_cannot_connect),
        TEST(a_confined_process_cannot_execute_or_fork), TEST(a_confined_process_cannot_signal_another),
        TEST(each_role_has_only_its_own_extras),         TEST(the_confined_ui_still_draws_and_reads_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
