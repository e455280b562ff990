#include "ui/watch/relay.h"

#include "core/os/file.h"
#include "core/os/line_reader.h"
#include "core/os/local.h"
#include "core/os/peer.h"
#include "core/os/process.h"
#include "core/os/terminal.h"
#include "core/store/folders.h"
#include "ui/cli/cli.h"
#include "ui/cli/fork.h"
#include "ui/cli/screen_program.h"
#include "ui/records/journal_reader.h"

#include <signal.h>
#include <stdlib.h>

#define MAX_BACKLOG KIB(128)

struct relay {
    const struct options *options;
    struct folders folders;
    char *run_id;
    struct line_reader journal;
    struct peer *gate;   /* NULL once the run has ended */
    struct peer *screen; /* NULL once it has gone */
    bool admitted;       /* by the gate */
    bool greeted;
    bool screen_ready;
    bool told_all;
    bool leaving;
    bool screen_ended;
    bool screen_died;
    bool failed;
    struct error failure;
};

/* The screen restores the terminal and exits when its channel ends. */
static void relay_leave(struct relay *relay, const struct error *failure)
{
    if (failure && !relay->leaving) {
        relay->failed = true;
        relay->failure = *failure;
    }
    relay->leaving = true;
    peer_finish_sending(relay->screen);
}

/* The journal is the only source, live or not, so no event can be missed or sent twice. */
static void relay_feed(struct relay *relay)
{
    if (!relay->greeted && (relay->admitted || !relay->gate)) {
        AUTO_JSON cJSON *hello = message_new("hello");
        json_set_string(hello, "watch", relay->options->approve ? "approve" : "read");
        peer_send(relay->screen, hello, VIEW(""));
        relay->greeted = true;
    }
    while (relay->screen && relay->screen_ready && !relay->told_all && peer_backlog(relay->screen) < MAX_BACKLOG) {
        AUTO_MESSAGE struct message event = {0};
        struct error err;
        if (!journal_follow(&relay->journal, &event, &err)) {
            relay_leave(relay, &err);
            return;
        }
        if (!event.json) {
            relay->told_all = !relay->gate;
            if (relay->told_all)
                peer_say(relay->screen, "detached");
            return;
        }
        if (event_of(event.json) && !message_is(&event, "history"))
            peer_send(relay->screen, event.json, buf_view(&event.body));
    }
}

static bool relay_on_gate_message(void *context, struct message *message, struct error *err)
{
    struct relay *relay = context;
    relay->admitted = message_is(message, "more");
    if (relay->admitted)
        return true;
    error_format(err, ERROR_USAGE, "run %s %s", relay->run_id,
                 message_is(message, "full") ? "has too many watchers; close one first"
                                             : "was not started with --wait-for-approver; watch it without --approve");
    relay_leave(relay, err);
    return false;
}

static void relay_on_gate_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct relay *relay = context;
    peer_close(&relay->gate);
}

static bool relay_on_screen_message(void *context, struct message *message, struct error *err)
{
    struct relay *relay = context;
    if (message_is(message, "ready") && json_true(message->json, "confined")) {
        relay->screen_ready = true;
    } else if (message_is(message, "ready") || message_is(message, "fail")) {
        message_get_error(message->json, err);
        relay_leave(relay, err);
    } else if (message_is(message, "quit")) {
        relay_leave(relay, NULL);
    } else if (message_is(message, "theme")) {
        peer_send(relay->screen, message->json, VIEW(""));
    } else if (message_is(message, "suspend")) {
        kill(0, SIGTSTP);
        peer_say(relay->screen, "resumed");
    } else if (message_is(message, "probe") || message_is(message, "answer")) {
        peer_send(relay->gate, message->json, VIEW(""));
    }
    return true;
}

static void relay_on_screen_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct relay *relay = context;
    peer_close(&relay->screen);
}

static void relay_on_screen_exit(void *context, int status)
{
    struct relay *relay = context;
    relay->screen_ended = true;
    relay->screen_died = status != 0;
}

static void relay_on_signal(void *relay, int number)
{
    (void)number;
    relay_leave(relay, NULL);
}

/* The newest run in the workspace that still has its socket, or else the newest. */
static bool relay_find_newest(struct relay *relay, struct error *err)
{
    AUTO_FREE char *root = NULL;
    AUTO_STRINGS struct strings live = {0};
    if (!cli_find_workspace(&root, relay->options, err))
        return false;
    if (folder_list(&live, relay->folders.sockets, err))
        for (size_t i = live.count; i--;)
            if (journal_find(&relay->run_id, &relay->journal, relay->folders.journal, live.items[i], root, err))
                return true;
    return journal_find(&relay->run_id, &relay->journal, relay->folders.journal, "", root, err);
}

static bool relay_find_run(struct relay *relay, struct error *err)
{
    const struct strings *operands = &relay->options->operands;
    if (operands->count > 1)
        return error_set(err, ERROR_USAGE, "watch takes one RUN, or none for the newest here");
    if (!folders_find(&relay->folders, err))
        return false;
    if (operands->count == 0)
        return relay_find_newest(relay, err);
    return journal_find(&relay->run_id, &relay->journal, relay->folders.journal, operands->items[0], NULL, err);
}

/* A run that has ended has no socket, and is replayed. */
static bool relay_attach(struct relay *relay, struct loop *loop, struct error *err)
{
    static const struct peer_handlers handlers = {.serve = relay_on_gate_message, .lost = relay_on_gate_lost};
    int fd = -1;
    if (!local_open(&fd, relay->folders.sockets, relay->run_id, false, err))
        return err->kind == ERROR_NOT_FOUND;
    relay->gate = peer_open(loop, fd, "gate", &handlers, relay);
    AUTO_JSON cJSON *op = message_new("attach");
    json_set_bool(op, "approve", relay->options->approve);
    peer_send(relay->gate, op, VIEW(""));
    return true;
}

static void relay_serve(struct relay *relay, struct loop *loop, const struct child *screen)
{
    static const struct peer_handlers handlers = {.serve = relay_on_screen_message, .lost = relay_on_screen_lost};
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        loop_signal(loop, endings[i], relay_on_signal, relay);
    loop_child(loop, screen->pid, relay_on_screen_exit, relay);
    relay->screen = peer_open(loop, screen->fd, "ui", &handlers, relay);
    if (!relay_find_run(relay, &err) || !relay_attach(relay, loop, &err))
        relay_leave(relay, &err);
    while (!relay->screen_ended || relay->screen) {
        if (!relay->leaving)
            relay_feed(relay);
        loop_turn(loop);
    }
    peer_close(&relay->gate);
    line_reader_close(&relay->journal);
    folders_free(&relay->folders);
    free(relay->run_id);
}

enum status relay_run(const struct options *options)
{
    const struct terminal_state terminal = terminal_save();
    struct relay relay = {.options = options};
    AUTO_STRINGS struct strings words = {0};
    struct loop *loop = NULL;
    struct child screen;
    process_keep_private();
    screen_program_prepare(&words, options);
    if (!child_start(&screen, true, screen_program_exec, &words, &relay.failure))
        return terminal_complain(&relay.failure);
    if (!loop_open(&loop, &relay.failure)) {
        child_end(&screen);
        return terminal_complain(&relay.failure);
    }
    relay_serve(&relay, loop, &screen);
    loop_close(loop);
    if (relay.screen_died)
        terminal_restore(&terminal);
    return relay.failed ? terminal_complain(&relay.failure) : STATUS_DONE;
}
