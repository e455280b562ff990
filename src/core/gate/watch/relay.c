#include "core/gate/watch/relay.h"

#include "core/gate/watch/conduit.h"
#include "core/os/file.h"
#include "core/os/local.h"
#include "core/store/folders.h"
#include "core/store/journal.h"
#include "core/store/theme_files.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

struct relay {
    struct folders folders;
    char *run_id;
    struct line_reader journal;
    struct conduit run, ui;
    bool heard, greeted, ready, told_all, leaving, ui_ended;
    struct gate_outcome outcome;
};

/* The ui restores the terminal and exits when its channel ends. */
static void leave(struct relay *relay, const struct error *failure)
{
    if (failure && !relay->leaving)
        relay->outcome =
            (struct gate_outcome){.status = (int)error_status(failure), .unreported = true, .failure = *failure};
    relay->leaving = true;
    if (relay->ui.watch)
        shutdown(relay->ui.fd, SHUT_WR);
}

/* A fault in the config need not keep a run from being watched. */
static void offer_themes(cJSON *hello, const struct folders *folders, const char *wanted)
{
    struct config config = {0};
    struct error err;
    bool loaded = config_load(&config, folders->config, folders->home, &err);
    theme_files_offer(hello, folders, &config, wanted || loaded ? wanted : "");
    config_free(&config);
}

/* The journal is the only source, live or not, so no event can be missed or sent twice. */
static void feed(struct relay *relay, const struct options *options)
{
    if (!relay->greeted && (relay->heard || !relay->run.watch)) {
        AUTO_JSON cJSON *hello = message_new("hello");
        json_set_string(hello, "watch", options->approve ? "approve" : "read");
        offer_themes(hello, &relay->folders, options->theme);
        conduit_send(&relay->ui, hello, VIEW(""));
        relay->greeted = true;
    }
    while (relay->ready && !relay->told_all && relay->ui.outbox.len < KIB(128)) {
        AUTO_MESSAGE struct message event = {0};
        struct error err;
        if (!journal_follow(&relay->journal, &event, &err)) {
            leave(relay, &err);
            return;
        }
        if (!event.json) {
            relay->told_all = !relay->run.watch;
            if (relay->told_all)
                conduit_say(&relay->ui, "detached");
            return;
        }
        if (event_of(event.json) && !message_is(&event, "history"))
            conduit_send(&relay->ui, event.json, buf_view(&event.body));
    }
}

static bool serve_gate(void *context, const struct message *message)
{
    struct relay *relay = context;
    struct error err;
    relay->heard = true;
    if (message_is(message, "more"))
        return true;
    error_format(&err, ERROR_USAGE, "run %s %s", relay->run_id,
                 message_is(message, "full") ? "has too many watchers; close one first"
                                             : "was not started with --wait-for-approver; watch it without --approve");
    leave(relay, &err);
    return false;
}

static bool serve_ui(void *context, const struct message *message)
{
    struct relay *relay = context;
    struct error err;
    if (message_is(message, "ready") && json_true(message->json, "confined")) {
        relay->ready = true;
    } else if (message_is(message, "ready") || message_is(message, "fail")) {
        message_get_error(message->json, &err);
        leave(relay, &err);
    } else if (message_is(message, "quit")) {
        leave(relay, NULL);
    } else if (message_is(message, "theme")) {
        conduit_send(&relay->ui, message->json, VIEW(""));
    } else if (message_is(message, "suspend")) {
        kill(0, SIGTSTP);
        conduit_say(&relay->ui, "resumed");
    } else if (message_is(message, "probe") || message_is(message, "answer")) {
        conduit_send(&relay->run, message->json, VIEW(""));
    }
    return true;
}

static void on_ui_exit(void *context, int status)
{
    struct relay *relay = context;
    relay->ui_ended = true;
    relay->outcome.ui_lost = status != 0;
}

static void on_signal(void *relay, int number)
{
    (void)number;
    leave(relay, NULL);
}

/* The newest run in `workspace` that still has its socket, if there is one. */
static bool find_live(struct relay *relay, const char *workspace)
{
    AUTO_STRINGS struct strings names = {0};
    struct error err;
    if (!folder_list(&names, relay->folders.sockets, &err))
        return false;
    for (size_t i = names.count; i--;)
        if (journal_find(&relay->run_id, &relay->journal, relay->folders.journal, names.items[i], workspace, &err))
            return true;
    return false;
}

static bool attach(struct relay *relay, const struct gate_parts *parts, struct loop *loop, struct error *err)
{
    const struct options *options = parts->options;
    struct workspace *workspace = NULL;
    if (options->operands.count > 1)
        return error_set(err, ERROR_USAGE, "watch takes one RUN, or none for the newest here");
    if (!folders_find(&relay->folders, err) ||
        (!options->operands.count &&
         !parts->workspace->open(&workspace, options->folder ? options->folder : ".", relay->folders.helpers, err)))
        return false;
    const char *root = workspace ? parts->workspace->layout(workspace)->roots[0].path : NULL;
    bool found =
        (root && find_live(relay, root)) || journal_find(&relay->run_id, &relay->journal, relay->folders.journal,
                                                         root ? "" : options->operands.items[0], root, err);
    if (workspace)
        parts->workspace->close(workspace);
    if (!found || !local_open(&relay->run.fd, relay->folders.sockets, relay->run_id, false, err))
        return found && err->kind == ERROR_NOT_FOUND;
    conduit_open(&relay->run, loop);
    AUTO_JSON cJSON *op = message_new("attach");
    json_set_bool(op, "approve", options->approve);
    conduit_send(&relay->run, op, VIEW(""));
    return true;
}

struct gate_outcome relay_run(const struct gate_parts *parts)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct relay relay = {.run = {.serve = serve_gate, .context = &relay},
                          .ui = {.serve = serve_ui, .context = &relay, .fd = parts->ui.fd}};
    struct loop *loop = NULL;
    struct error err;
    if (!loop_open(&loop, &err))
        return (struct gate_outcome){.status = STATUS_ERROR, .unreported = true, .failure = err};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        loop_signal(loop, endings[i], on_signal, &relay);
    loop_child(loop, parts->ui.pid, on_ui_exit, &relay);
    conduit_open(&relay.ui, loop);
    if (!attach(&relay, parts, loop, &err))
        leave(&relay, &err);
    while (!relay.ui_ended || relay.ui.watch) {
        if (!relay.leaving)
            feed(&relay, parts->options);
        loop_turn(loop);
    }
    conduit_close(&relay.run);
    line_reader_close(&relay.journal);
    folders_free(&relay.folders);
    free(relay.run_id);
    loop_close(loop);
    return relay.outcome;
}
