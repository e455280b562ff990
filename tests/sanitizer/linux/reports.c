/* Linked into the programs of a sanitizer build, and of no other. It copies all that a sanitizer prints to the file
 * that HOLDFAST_SANITIZER_REPORTS names, where tests/e2e/support/sanitizer.py finds it.
 *
 * The sanitizers' own log_path is of no use here: it is opened at the first report, when the agent, the ui and the
 * readers can open nothing. A mapping outlasts fork, seccomp and the closing of descriptors, and needs no system call,
 * so each process is confined exactly as it is when shipped. */
#include <fcntl.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLE "HOLDFAST_SANITIZER_REPORTS"

/* The sanitizers and the linker look for these by name. */
void __sanitizer_on_print(const char *text);
int __lsan_is_turned_off(void);
const char *__ubsan_default_options(void);
__typeof__(posix_spawn) __real_posix_spawn, __wrap_posix_spawn;

/* The whole file, which its maker fills with zeros. Several processes may print at once. */
static struct reports {
    _Atomic uint64_t used;
    char text[];
} * reports;
static size_t capacity;
/* The variable with its value, copied because forked children wipe their environment. */
static char assignment[4096];

__attribute__((constructor)) static void reports_map(void)
{
    const char *path = getenv(VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    struct stat status;
    if (fstat(fd, &status) != 0 || (size_t)status.st_size <= sizeof *reports)
        abort();
    reports = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (reports == MAP_FAILED)
        abort();
    close(fd);
    capacity = (size_t)status.st_size - sizeof *reports;
    (void)snprintf(assignment, sizeof assignment, VARIABLE "=%s", path);
}

/* The sanitizer calls this with its locks held, so it may call nothing that the sanitizer intercepts. */
__attribute__((no_sanitize("address", "undefined"))) void __sanitizer_on_print(const char *text)
{
    for (; capacity && *text; text++) {
        uint64_t place = atomic_fetch_add(&reports->used, 1);
        if (place < capacity)
            reports->text[place] = *text;
    }
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1";
}

/* LeakSanitizer stops the process with ptrace, which it cannot do under strace or gdb. */
int __lsan_is_turned_off(void)
{
    char status[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    ssize_t count = read(fd, status, sizeof status - 1);
    close(fd);
    return count > 0 && !strstr(status, "TracerPid:\t0\n");
}

/* The linker sends Holdfast's calls of posix_spawn here. A helper inherits no variable, so it is given this one. */
int __wrap_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    if (!capacity || !strstr(basename(path), "holdfast-"))
        return __real_posix_spawn(pid, path, actions, attributes, arguments, environment);
    size_t count = 0;
    while (environment[count])
        count++;
    char **told = calloc(count + 2, sizeof *told);
    if (!told)
        abort();
    memcpy(told, environment, count * sizeof *told);
    told[count] = assignment;
    int failure = __real_posix_spawn(pid, path, actions, attributes, arguments, told);
    free(told);
    return failure;
}
