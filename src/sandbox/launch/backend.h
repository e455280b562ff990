/* The table through which the launcher runs programs, with one backend for each platform. */
#pragma once

#include "sandbox/plan/setup.h"

struct sandbox;
struct process;

struct ending {
    enum outcome outcome;
    int exit_code;        /* 128 + N for signal N */
    struct error failure; /* why it was not run, with the remedy */
    bool killed;          /* the sandbox did not end by itself, so its processes may still be writing */
};

struct process_handlers {
    /* Only for a program that is given no streams. `stream` is 1 or 2. */
    void (*output)(void *context, int stream, struct view bytes);
    /* Once, after all output, when no process of the sandbox is left. The process is freed when this returns. */
    void (*ended)(void *context, struct ending *ending);
    /* Needed with `launch.proxy`. Gives away a listening TCP socket, which does not block. `host_port` is 0 for the
     * proxy's, or else the one of `host_ports` that the socket stands for. Commands that live at once each get a socket
     * for a host port, and a connection to it may arrive at any of them. */
    void (*listening)(void *context, int fd, uint16_t host_port);
    /* Optional. The command tried to connect directly to a numeric address other than loopback, which cannot succeed.
     * Best effort: some kernels cannot tell, and only a command's first attempts are reported. */
    void (*attempted)(void *context, const char *address, uint16_t port);
    /* Optional. The sandbox is built, and the program runs. */
    void (*running)(void *context);
};

/* One program to start. All of it is lent for the call. */
struct launch_request {
    const struct launch *launch;
    struct view masks;  /* the steps that the tree worker's scan gave */
    const int *streams; /* its input, output and errors; only a server has input */
    struct process_handlers handlers;
    void *context;
};

/* One live probe: an attempt that a guard should refuse, and the same attempt without the guard. */
struct probe_result {
    const char *boundary; /* the id of the boundary that it speaks for */
    const char *name;
    const char *attempt; /* what was tried, in words */
    bool refused;
    bool control_passed;
    char detail[256]; /* what was observed */
};

/* `failure` is NULL unless the sandbox could not be started at all. */
typedef void probes_done(void *context, const struct probe_result *results, size_t count, const struct error *failure);

/* Gives away a connected socket, unless `failure` is set. */
typedef void sandbox_dialled(void *context, int fd, const struct error *failure);

/* No handler is called from within any of these. */
struct sandbox_ops {
    /* Cheap, and starts nothing. What is missing shows when a command or a probe needs it. */
    struct sandbox *(*open)(const struct sandbox_setup *setup);
    /* Ends every process and waits until they are gone, without calling handlers. */
    void (*close)(struct sandbox *sandbox);
    void (*probe)(struct sandbox *sandbox, probes_done *done, void *context);
    /* supervisor_stop ends the process early. */
    struct process *(*launch)(struct sandbox *sandbox, const struct launch_request *command, struct error *err);
    /* Connects to a port on the commands' loopback. NULL where they have none. */
    bool (*dial)(struct sandbox *sandbox, uint16_t port, sandbox_dialled *done, void *context, struct error *err);
    /* After `probe`: why no overlay works, lent, or NULL if one does. NULL where there is no overlay to try. */
    const char *(*overlay_obstacle)(const struct sandbox *sandbox);
};

extern const struct sandbox_ops *const sandbox_backend;
