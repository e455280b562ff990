/* The table through which the gate runs programs. src/sandbox fills it in, with one backend for each platform.
 * There is no way to run a program unconfined: where confinement fails, the program does not start. */
#pragma once

#include "core/proto/names.h"
#include "core/proto/workspace.h"

struct sandbox;
struct dial;
struct process;

/* Lent for as long as the sandbox is open. */
struct sandbox_setup {
    struct loop *loop;
    const struct layout *layout;
    const struct path_rules *rules;
    const char *helpers;               /* the folder of holdfast-sandbox */
    const char *scratch;               /* this run's private folder; removed when the run ends */
    const char *caches;                /* this workspace's lasting cache folders go below here */
    const struct strings *own_folders; /* Holdfast's config, state and runtime folders: in no mount */
    const struct strings *readable;    /* further host paths that the user made readable */
    const struct strings *variables;   /* further variables that the user passes, by name */
    bool direct;                       /* the user chose direct mode, so no overlay is tried */
};

enum access {
    ACCESS_READ_ONLY,
    ACCESS_DIRECT,  /* writable, but for sealed and guarded paths and git directories */
    ACCESS_OVERLAY, /* all but masked paths are writable, and no write reaches the workspace: see `ending.overlay` */
};

enum { LAUNCH_MAX_HOST_PORTS = 64 };

/* A stdio MCP server. It gets a home and a network namespace of its own, and its input stays open for `feed`. */
struct launch_server {
    const char *name;
    const struct strings *arguments; /* the program, then its arguments; no shell reads them */
    const struct strings *variables; /* "NAME=value", in place of those that the user passes to commands */
    const char *folder;              /* where it starts, or NULL for the workspace */
};

struct launch {
    const struct launch_server *server; /* if set, it runs in place of `command` */
    const char *command; /* a shell command line, run in the starting folder with empty input and no terminal */
    enum access access;
    bool git_writable; /* under ACCESS_DIRECT: the person approved this command for git directories */
    /* Under ACCESS_READ_ONLY, or NULL: folders of the work tree, by name, that are as under ACCESS_DIRECT. Missing ones
     * are created, and `ending.changes` has what a scan of them found. */
    const struct strings *writable;
    bool lasting; /* `exposed` will be asked about it */
    bool keep_caches;
    int64_t timeout_ms;
    /* The command gets a listener of its own on the sandbox's loopback, and variables that name it as the proxy for
     * everything but that loopback. */
    bool proxy;
    /* With `proxy`: ports of the host's loopback that the person named. Each gets a listener on that very port inside,
     * unless a server of the run has it already. */
    const uint16_t *host_ports;
    size_t host_port_count;
};

enum outcome { OUTCOME_NOT_RUN, OUTCOME_EXITED, OUTCOME_TIMED_OUT, OUTCOME_STOPPED };

struct ending {
    enum outcome outcome;
    int exit_code;        /* 128 + N for signal N */
    struct error failure; /* why it was not run, with the remedy */
    /* Under ACCESS_DIRECT, what a scan found changed afterwards; without content. */
    struct changes changes;
    /* Under ACCESS_OVERLAY, if it ran: the overlay as plain data. The handler must see to it that it is discarded. */
    struct view overlay;
    /* If set, the overlay must not be harvested. */
    struct error unlandable;
    char exposed[512]; /* of a lasting launch: what `exposed` would have said at its end, or "" */
};

/* What a command changed on its overlay. */
struct harvested {
    /* In order of name, a folder before what it holds. A removed folder's entries are each listed. A new file has a
     * movable `source`, and a link `content`. A file whose content and mode are as before was only touched, which
     * builds go by and no person need approve. */
    struct changes changes;
    /* If set, nothing may land, and `changes` is empty: a cap that was passed, or a masked path. */
    struct error unlandable;
    char left_out[512]; /* words for what cannot be part of a change, such as a FIFO; "" if there was none */
};

struct process_handlers {
    void (*output)(void *context, int stream, struct view bytes); /* stream 1 or 2 */
    /* Once, after all output, when no process of the sandbox is left. The process is freed when this returns. */
    void (*ended)(void *context, struct ending *ending);
    /* Needed with `launch.proxy`. Gives away a listening TCP socket, which does not block; close it in `ended`.
     * `host_port` is 0 for the proxy's, or else the one of `host_ports` that the socket stands for. Commands that live
     * at once each get a socket for a host port, and a connection to it may arrive at any of them. */
    void (*listening)(void *context, int fd, uint16_t host_port);
    /* Optional. The command tried to connect directly to a numeric address other than loopback, which cannot succeed.
     * Best effort: some kernels cannot tell, and only a command's first attempts are reported. */
    void (*attempted)(void *context, const char *address, uint16_t port);
    /* Optional. The sandbox is built, and the program runs. */
    void (*running)(void *context);
};

/* Gives away a connected socket, unless `failure` is set. */
typedef void dial_done(void *context, int fd, const struct error *failure);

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

struct sandbox_ops {
    const char *mechanism; /* in a few words */
    /* NULL unless this is the reduced tier, whose boundaries show as `reduced` with these words. */
    const char *lacks;
    /* The platform's reduced tier, or NULL. Only the user's config may choose it. */
    const struct sandbox_ops *reduced;
    /* Cheap, and starts nothing. What is missing shows when a command or a probe needs it. */
    struct sandbox *(*open)(const struct sandbox_setup *setup);
    /* Ends every process and waits until they are gone, without calling handlers. */
    void (*close)(struct sandbox *sandbox);

    /* No handler is called from within any of these. */
    void (*probe)(struct sandbox *sandbox, probes_done *done, void *context);
    struct process *(*launch)(struct sandbox *sandbox, const struct launch *launch,
                              const struct process_handlers *handlers, void *context, struct error *err);
    void (*stop)(struct process *process);
    /* Stops reading output for a while, so that a slow client slows the command and memory stays flat. */
    void (*pause)(struct process *process, bool paused);
    /* Of a lasting launch: a protected path that has appeared or been replaced since, and so has no shield. The caller
     * frees it; NULL if there is none. */
    char *(*exposed)(struct process *process);
    /* Of a lasting launch: a name in `writable` that no longer leads to the folder that it writes in, lent; or NULL.
     * Absent where rights go by name. */
    const char *(*lost_folder)(struct process *process);

    /* Appends the absolute path of each file and folder of the workspace that would be masked for a command now. It
     * starts nothing. Absent where there is no git reader, which is what it is for. */
    bool (*masked)(struct sandbox *sandbox, struct strings *paths, struct error *err);

    /* Queues bytes for a server's input, and fails if too many wait unread. NULL in a table means that it runs no
     * servers. */
    bool (*feed)(struct process *process, struct view bytes, struct error *err);
    /* Closes that input once the queue has been written. */
    void (*end_input)(struct process *process);

    /* Connects to a port on the commands' loopback. NULL in a table means that they have none, and so no proxy. */
    struct dial *(*dial)(struct sandbox *sandbox, uint16_t port, dial_done *done, void *context, struct error *err);
    /* Before `done`, which is then not called. */
    void (*cancel_dial)(struct dial *dial);

    /* The best tier that was seen to work here; meaningful once `probe` is done. Below TIER_TRANSACTIONS, `*why` gets
     * the reason in words, which lasts as long as the sandbox. NULL in a table means TIER_DIRECT. */
    enum sandbox_tier (*tier)(const struct sandbox *sandbox, const char **why);
    /* Both take an ending's `overlay`. */
    void (*harvest)(struct harvested *harvested, struct view overlay, const struct layout *layout);
    void (*discard)(struct view overlay);
};

enum role { ROLE_AGENT, ROLE_UI, ROLE_READER };

/* Confines the calling process for good: it can no longer open, connect, execute, fork or signal another. */
typedef bool confine_function(enum role role, struct error *err);
