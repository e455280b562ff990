#include "ui/probe/roles.h"

#include "core/os/attempts.h"
#include "core/os/confine/confine.h"
#include "core/os/peer.h"
#include "ui/cli/fork.h"
#include "ui/probe/isolation.h"

#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_MS = 15000 };

struct roles_probe {
    cJSON *control;
    struct watch *patience; /* NULL once it has run out */
    struct player {
        const char *name;
        struct child child;
        struct peer *peer; /* NULL once it has answered or gone */
        cJSON *worked;
    } players[2];
};

/* A child that cannot confine itself makes its attempts all the same, and they show that. */
static void roles_play_ui(struct channel *channel, const void *aims)
{
    (void)!confine_self(ROLE_UI, NULL);
    AUTO_JSON cJSON *reply = message_reply(attempts_make(aims), NULL);
    channel_send(channel, reply, VIEW(""));
}

static bool roles_on_message(void *context, struct message *message, struct error *err)
{
    (void)err;
    struct player *player = context;
    if (message_is(message, "reply")) {
        player->worked = json_copy(message->json);
        peer_close(&player->peer);
    }
    return true;
}

static void roles_on_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct player *player = context;
    peer_close(&player->peer);
}

static void roles_on_impatience(void *context, int detail)
{
    (void)detail;
    struct roles_probe *probe = context;
    probe->patience = NULL;
}

struct roles_probe *roles_probe_start(struct loop *loop, const char *helpers, const char *folder, uint16_t port)
{
    static const struct peer_handlers handlers = {.serve = roles_on_message, .lost = roles_on_lost};
    AUTO_JSON cJSON *aims = message_new("attempt");
    json_set_integer(aims, "port", port);
    json_set_integer(aims, "gate", getpid());
    json_set_view(json_set(aims, "files", json_new_object()), "open", view_of(folder));

    struct roles_probe *probe = memory_new(1, sizeof *probe);
    *probe = (struct roles_probe){.control = attempts_make(aims), .players = {{.name = "agent"}, {.name = "ui"}}};
    probe->patience = loop_timer(loop, PATIENCE_MS, roles_on_impatience, probe);
    struct player *agent = &probe->players[0];
    struct player *ui = &probe->players[1];
    struct error err;
    if (child_spawn(&agent->child, helpers, "holdfast-agent", NULL, NULL, &err))
        agent->peer = peer_open(loop, agent->child.fd, agent->name, &handlers, agent);
    peer_send(agent->peer, aims, VIEW(""));
    if (child_start(&ui->child, false, roles_play_ui, aims, &err))
        ui->peer = peer_open(loop, ui->child.fd, ui->name, &handlers, ui);
    return probe;
}

bool roles_probe_is_over(const struct roles_probe *probe)
{
    return !probe->patience || (!probe->players[0].peer && !probe->players[1].peer);
}

void roles_probe_finish(struct roles_probe *probe, cJSON *findings)
{
    for (struct player *player = probe->players; player < probe->players + COUNT_OF(probe->players); player++) {
        peer_close(&player->peer);
        child_end(&player->child);
        isolation_judge(findings, player->name, player->worked, probe->control);
        json_free_variable(&player->worked);
    }
    watch_cancel(&probe->patience);
    json_free_variable(&probe->control);
    free(probe);
}
