#include "core/os/loop.h"

#include "core/os/clock.h"
#include "core/os/file.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum watch_kind { WATCH_ENDED, WATCH_DESCRIPTOR, WATCH_TIMER, WATCH_SIGNAL, WATCH_CHILD };

struct watch {
    enum watch_kind kind;
    int number; /* descriptor, signal or process */
    int events;
    int64_t due_ms;
    loop_callback *callback;
    void *context;
    unsigned held; /* how many holds pause it */
};

struct loop {
    struct watch **watches;
    size_t count;
    int signals;
};

/* A signal handler takes no context, so this is the one mutable global. */
static volatile sig_atomic_t signal_pipe = -1;

static void note_signal(int number)
{
    int saved = errno;
    unsigned char byte = (unsigned char)number;
    /* A full pipe already holds a wake-up. */
    (void)!write(signal_pipe, &byte, 1);
    errno = saved;
}

static void catch_signal(int number)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP};
    sigaction(number, &action, NULL);
}

static struct watch *loop_add(struct loop *loop, struct watch watch)
{
    struct watch *added = memory_new(1, sizeof *added);
    *added = watch;
    loop->watches = memory_grow(loop->watches, loop->count, sizeof(struct watch *));
    loop->watches[loop->count++] = added;
    return added;
}

static void fire_once(struct watch *watch, int detail)
{
    watch->kind = WATCH_ENDED;
    if (watch->callback)
        watch->callback(watch->context, detail);
}

static void deliver_signal(struct loop *loop, int number)
{
    for (size_t i = 0; i < loop->count; i++) {
        struct watch *watch = loop->watches[i];
        int status = 0;
        if (watch->kind == WATCH_SIGNAL && watch->number == number)
            watch->callback(watch->context, number);
        else if (watch->kind == WATCH_CHILD && number == SIGCHLD && waitpid(watch->number, &status, WNOHANG) > 0)
            fire_once(watch, status);
    }
}

static void read_signals(void *context, int detail)
{
    (void)detail;
    struct loop *loop = context;
    unsigned char numbers[64];
    ssize_t count = read(loop->signals, numbers, sizeof numbers);
    for (ssize_t i = 0; i < count; i++)
        deliver_signal(loop, numbers[i]);
}

bool loop_open(struct loop **loop, struct error *err)
{
    int ends[2];
    if (!fd_pipe(ends, err))
        return false;
    fd_set_nonblocking(ends[0]);
    fd_set_nonblocking(ends[1]);
    *loop = memory_new(1, sizeof **loop);
    (*loop)->signals = ends[0];
    signal_pipe = ends[1];
    loop_descriptor(*loop, ends[0], POLLIN, read_signals, *loop);
    catch_signal(SIGCHLD);
    return true;
}

void loop_close(struct loop *loop)
{
    if (!loop)
        return;
    for (size_t i = 0; i < loop->count; i++) {
        if (loop->watches[i]->kind == WATCH_SIGNAL)
            (void)signal(loop->watches[i]->number, SIG_DFL);
        free(loop->watches[i]);
    }
    (void)signal(SIGCHLD, SIG_DFL);
    close(signal_pipe);
    signal_pipe = -1;
    close(loop->signals);
    free(loop->watches);
    free(loop);
}

static void loop_sweep(struct loop *loop)
{
    size_t kept = 0;
    for (size_t i = 0; i < loop->count; i++) {
        if (loop->watches[i]->kind == WATCH_ENDED)
            free(loop->watches[i]);
        else
            loop->watches[kept++] = loop->watches[i];
    }
    loop->count = kept;
}

static int next_timeout(const struct loop *loop)
{
    int64_t now = clock_steady_ms();
    int64_t timeout = -1;
    for (size_t i = 0; i < loop->count; i++) {
        const struct watch *watch = loop->watches[i];
        int64_t left = watch->due_ms > now ? watch->due_ms - now : 0;
        if (watch->kind == WATCH_TIMER && (timeout < 0 || left < timeout))
            timeout = left;
    }
    return timeout > INT_MAX ? INT_MAX : (int)timeout;
}

void loop_turn(struct loop *loop)
{
    loop_sweep(loop);
    size_t count = loop->count;
    AUTO_FREE struct pollfd *polled = memory_new(count, sizeof *polled);
    for (size_t i = 0; i < count; i++) {
        const struct watch *watch = loop->watches[i];
        bool active = watch->kind == WATCH_DESCRIPTOR && watch->events && !watch->held;
        polled[i] = (struct pollfd){.fd = active ? watch->number : -1, .events = (short)watch->events};
    }
    if (poll(polled, (nfds_t)count, next_timeout(loop)) < 0)
        return;
    int64_t now = clock_steady_ms();
    for (size_t i = 0; i < count; i++) {
        struct watch *watch = loop->watches[i];
        if (watch->kind == WATCH_DESCRIPTOR && watch->events && polled[i].revents)
            watch->callback(watch->context, polled[i].revents);
        else if (watch->kind == WATCH_TIMER && watch->due_ms <= now)
            fire_once(watch, 0);
    }
}

struct watch *loop_descriptor(struct loop *loop, int fd, int events, loop_callback *callback, void *context)
{
    return loop_add(loop, (struct watch){WATCH_DESCRIPTOR, fd, events, 0, callback, context, false});
}

struct watch *loop_timer(struct loop *loop, int64_t delay_ms, loop_callback *callback, void *context)
{
    return loop_add(loop, (struct watch){WATCH_TIMER, 0, 0, clock_steady_ms() + delay_ms, callback, context, false});
}

struct watch *loop_signal(struct loop *loop, int number, loop_callback *callback, void *context)
{
    catch_signal(number);
    return loop_add(loop, (struct watch){WATCH_SIGNAL, number, 0, 0, callback, context, false});
}

struct watch *loop_child(struct loop *loop, pid_t pid, loop_callback *callback, void *context)
{
    /* It may have ended before the loop caught signals. */
    note_signal(SIGCHLD);
    return loop_add(loop, (struct watch){WATCH_CHILD, pid, 0, 0, callback, context, false});
}

void loop_hold(struct loop *loop, bool held)
{
    for (size_t i = 0; i < loop->count; i++) {
        struct watch *watch = loop->watches[i];
        if (held && watch->callback != read_signals)
            watch->held++;
        else if (watch->held)
            watch->held--;
    }
}

void watch_set_events(struct watch *watch, int events)
{
    if (watch)
        watch->events = events;
}

void watch_cancel(struct watch **watch)
{
    if (*watch && (*watch)->kind == WATCH_CHILD)
        (*watch)->callback = NULL;
    else if (*watch)
        (*watch)->kind = WATCH_ENDED;
    *watch = NULL;
}

void *loop_find_context(const struct loop *loop, loop_callback *callback, size_t index)
{
    for (size_t i = 0; i < loop->count; i++)
        if (loop->watches[i]->kind != WATCH_ENDED && loop->watches[i]->callback == callback && index-- == 0)
            return loop->watches[i]->context;
    return NULL;
}
