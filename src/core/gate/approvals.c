#include "core/gate/approvals.h"

#include "core/gate/events.h"
#include "core/gate/watch/watchers.h"

/* Uses the request up. */
static cJSON *answer_event(struct action *action, const char *answer, const struct approver *client)
{
    cJSON *event = action_event(action, EVENT_APPROVAL);
    json_set_integer(event, "request", action->request);
    json_set_string(event, "hash", action->hash.hex);
    json_set_string(event, "answer", answer);
    json_set_string(event, "client", client->client);
    if (client->identity) {
        json_set_integer(event, "pid", client->identity->pid);
        json_set_integer(event, "uid", client->identity->uid);
    }
    action->request = 0;
    return event;
}

void approvals_note_want(struct gate *gate, const struct error *want)
{
    if (!gate->tally.wanting)
        gate->tally.want = *want;
    gate->tally.wanting = true;
}

static char *remedy(const struct action *action, const struct effect *decisive)
{
    for (size_t i = 0; i < action->count; i++) {
        const struct effect *effect = &action->effects[i];
        if (effect->kind == EFFECT_OPEN_FOLDER && !grants_cover(&action->gate->grants, effect))
            return string_format("Add %s to jobFolders in your config.json, or run holdfast in a terminal",
                                 effect->place->name);
        if (effect->kind == EFFECT_PUBLISH && !grants_cover(&action->gate->grants, effect))
            return string_format("Use --publish %u, or run holdfast in a terminal", effect->url->host.port);
    }
    if (decisive->kind == EFFECT_PIN)
        return string_copy("Run this in a terminal, or add --yes");
    if (decisive->kind == EFFECT_HTTP) {
        AUTO_BUF struct buf host = {0};
        host_write(&host, &decisive->url->host);
        return string_format("Use --allow-host %s to allow it without asking, or run holdfast in a terminal",
                             buf_string(&host));
    }
    if (decisive->kind == EFFECT_MCP)
        return string_format(
            "Add \"%s\" to the \"allow\" list of the server %s in your config.json, or run holdfast in a terminal",
            decisive->tool, decisive->server);
    if (decisive->change && decisive->change->irreversible && !decisive->change->use.foreign)
        return string_copy(
            "Raise undo.maxBytes in your config.json, or run holdfast in a terminal and approve it there");
    if (decisive->change && decisive->change->restoring)
        return string_copy("It asks in every mode, so run holdfast in a terminal and use /undo any");
    if (action->offer.count == 0)
        return string_copy("It asks in every mode, so run holdfast in a terminal and approve it there");
    return string_copy("Use --mode auto to allow it without asking, or run holdfast in a terminal");
}

static void refuse_unattended(struct action *action, const struct effect *decisive, const struct ruling *why)
{
    struct gate *gate = action->gate;
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, decisive);
    AUTO_FREE char *advice = remedy(action, decisive);
    struct error err;
    error_format(&err, ERROR_REJECTED, "%s needs approval (%s), and nobody is here to give it. %s%s", buf_string(&what),
                 why->rule, advice,
                 gate->options->command == COMMAND_RUN ? ". With --wait-for-approver, holdfast watch can answer" : "");
    gate->tally.denied++;
    approvals_note_want(gate, &err);
    events_emit(gate, answer_event(action, "no_approver", &(struct approver){.client = "gate"}), VIEW(""));
    action_finish(action, &err);
}

void approvals_ask(struct action *action, const struct effect *decisive, const struct ruling *why)
{
    struct gate *gate = action->gate;
    cJSON *request = action_event(action, EVENT_APPROVAL_REQUEST);
    action->request = ++gate->request_count;
    json_set_integer(request, "request", action->request);
    json_set_string(request, "hash", action->hash.hex);
    json_set(request, "effects", action_describe_effects(action));
    json_set_view(request, "rule", view_of(why->rule));
    if (action->offer.count > 0) {
        AUTO_BUF struct buf scope = {0};
        grants_describe(&scope, &action->offer);
        json_set_view(request, "grant", buf_view(&scope));
    }
    if (action->ops->describe)
        action->ops->describe(action, request);
    AUTO_FREE char *attach =
        watchers_may_answer(gate) ? string_format("holdfast watch %s --approve", gate->run_id) : NULL;
    json_set_string(request, "attach", attach);

    struct error err;
    if (!events_record(gate, request, &err))
        action_finish(action, &err);
    else if (gate_is_headless(gate) && !attach && !(gate->options->attended && decisive->kind == EFFECT_PIN))
        refuse_unattended(action, decisive, why);
}

static const char *forgone(const struct action *action)
{
    return action->ops->forgone ? action->ops->forgone : "nothing was done";
}

void approvals_cancel(struct action *action)
{
    struct error err;
    error_format(&err, ERROR_INTERRUPTED, "interrupted before it was approved; %s", forgone(action));
    events_emit(action->gate, answer_event(action, "cancelled", &(struct approver){.client = "gate"}), VIEW(""));
    action_finish(action, &err);
}

static void reject(struct action *action, const struct approver *client, const char *note)
{
    struct error err;
    cJSON *event = answer_event(action, "reject", client);
    if (*note) {
        json_set_string(event, "note", note);
        error_format(&err, ERROR_REJECTED, "the person rejected this, so %s. They said: %s", forgone(action), note);
    } else {
        error_format(&err, ERROR_REJECTED, "the person rejected this, so %s", forgone(action));
    }
    action->gate->tally.denied++;
    events_emit(action->gate, event, VIEW(""));
    action_finish(action, &err);
}

static void approve(struct action *action, const struct approver *client, bool grant)
{
    struct error err;
    if (!events_record(action->gate, answer_event(action, grant ? "grant" : "once", client), &err)) {
        action_finish(action, &err);
        return;
    }
    if (!action_is_still_permitted(action))
        return;
    if (grant)
        grants_adopt(&action->gate->grants, &action->offer);
    action->approved = true;
    action->ops->perform(action);
}

void approvals_answer(struct gate *gate, const struct approver *client, const cJSON *op)
{
    int64_t request = json_integer(op, "request", 0);
    struct action *action = gate->actions;
    while (action && action->request != request)
        action = action->next;
    if (!action || request == 0 || !json_is(op, "hash", action->hash.hex))
        return;
    if (json_is(op, "answer", "once"))
        approve(action, client, false);
    else if (json_is(op, "answer", "grant") && action->offer.count > 0)
        approve(action, client, true);
    else if (json_is(op, "answer", "reject"))
        reject(action, client, json_text(op, "note"));
}
