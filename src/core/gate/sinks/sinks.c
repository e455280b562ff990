#include "core/gate/sinks/sinks.h"

#include "core/gate/store.h"
#include "core/gate/variables.h"
#include "core/gate/worker.h"
#include "core/proto/fields.h"

#include <stdlib.h>

enum { START_MS = 10000, FLUSH_MS = 3000, RESTART_MS = 250, MOST_RESTARTS = 8 };

struct sinks_state {
    struct run *run;
    cJSON *plan; /* the `deliver` order, which each worker gets */
    struct strings arguments;
    struct worker *worker;
    struct order *order;
    struct watch *restart;
    int losses;
    const cJSON *required; /* the first such sink, or NULL */
    const cJSON *failing;  /* a required sink, or NULL; `failure` says why */
    struct error failure;
    bool settled; /* the start need wait no longer */
};

bool sinks_open(struct run *run, struct view policy_files, struct error *err)
{
    AUTO_MESSAGE struct message reply = {0};
    cJSON *query = message_new("sinks");
    json_set_string(query, "run", run_id(run));
    if (!store_await(run, &reply, query, policy_files, err))
        return false;
    struct sinks_state *sinks = run_parts(run)->sinks = memory_new(1, sizeof *sinks);
    *sinks = (struct sinks_state){.run = run, .plan = json_copy(reply.json)};
    json_set_string(sinks->plan, "type", "deliver");
    for (struct view fields = buf_view(&reply.body); fields.len;)
        strings_take(&sinks->arguments, field_take(&fields));
    const cJSON *item;
    cJSON_ArrayForEach(item, json_get(sinks->plan, "secrets")) {
        struct view value = view_of(item->valuestring);
        secrets_add(run_secrets(run), item->string, value);
        /* The token of "Bearer TOKEN" may turn up by itself. */
        secrets_add(run_secrets(run), item->string, view_trim(view_from(value, view_find_byte(value, ' '))));
    }
    cJSON_ArrayForEach(item, json_get(sinks->plan, "sinks"))
        if (json_true(item, "required") && !sinks->required)
            sinks->required = item;
    return true;
}

bool sinks_are_reachable(const struct run *run, struct ruling *why, struct error *err)
{
    const cJSON *refusal = run_parts(run)->sinks ? json_get(run_parts(run)->sinks->plan, "unreachable") : NULL;
    if (!refusal)
        return true;
    ruling_set(why, json_text(refusal, "layer"), "%s", json_text(refusal, "rule"));
    return message_get_error(refusal, err);
}

/* To the clients alone: a record of it would be one more thing to send. */
static void sinks_tell(const struct sinks_state *sinks, bool warning, const char *message)
{
    if (run_stop_reason(sinks->run))
        return;
    cJSON *event = event_new(EVENT_NOTICE);
    json_set_string(event, "level", warning ? "warning" : "info");
    json_set_view(event, "message", view_slice(view_of(message), 0, KIB(4)));
    events_show(run_events(sinks->run), event, VIEW(""));
}

static bool sinks_on_report(void *context, struct message *report)
{
    struct sinks_state *sinks = context;
    if (message_is(report, "notice")) {
        sinks_tell(sinks, json_true(report->json, "warning"), json_text(report->json, "message"));
        return true;
    }
    sinks->failing = cJSON_GetArrayItem(json_get(sinks->plan, "sinks"), (int)json_integer(report->json, "failing", -1));
    error_format(&sinks->failure, ERROR_FAILED, "%s", json_text(report->json, "message"));
    sinks->settled = json_true(report->json, "settled");
    return message_is(report, "state");
}

static void sinks_start(void *context, int detail);

/* The worker replies once it has flushed. Any earlier end is a loss. */
static void sinks_on_end(void *context, struct message *reply, const struct error *failure)
{
    (void)reply;
    struct sinks_state *sinks = context;
    worker_stop(&sinks->worker);
    sinks->failing = sinks->required;
    sinks->settled = true;
    error_format(&sinks->failure, ERROR_FAILED, "%s", failure ? failure->message : "the sinks process stopped");
    AUTO_FREE char *message =
        string_format("Audit delivery has stopped: %s. The records are kept on disk%s.", sinks->failure.message,
                      sinks->required ? ", and every action is refused until it resumes" : "");
    sinks_tell(sinks, true, message);
    json_set_bool(sinks->plan, "resumed", true);
    if (sinks->losses < MOST_RESTARTS)
        sinks->restart = loop_timer(run_loop(sinks->run), RESTART_MS << sinks->losses++, sinks_start, sinks);
}

static void sinks_start(void *context, int detail)
{
    (void)detail;
    static const struct order_handlers handlers = {.done = sinks_on_end, .report = sinks_on_report};
    struct sinks_state *sinks = context;
    AUTO_STRINGS struct strings environment = {0};
    variables_list_for_network(&environment);
    sinks->restart = NULL;
    sinks->worker = worker_start(run_loop(sinks->run), &(struct worker_setup){.folder = run_helpers(sinks->run),
                                                                              .program = "holdfast-sinks",
                                                                              .name = "sinks",
                                                                              .arguments = &sinks->arguments,
                                                                              .environment = &environment});
    sinks->order = worker_query(sinks->worker, json_copy(sinks->plan), VIEW(""), &handlers, sinks);
}

void sinks_wake(void *run, cJSON *event, struct view body)
{
    (void)event, (void)body;
    struct sinks_state *sinks = run_parts(run)->sinks;
    /* A message that has not left yet will make the worker read this record too. */
    if (sinks && sinks->worker && !peer_backlog(worker_peer(sinks->worker)))
        order_send(sinks->order, message_new("grown"), VIEW(""));
    else if (sinks && sinks->losses && !sinks->worker && !sinks->restart)
        sinks->restart = loop_timer(run_loop(run), RESTART_MS << (MOST_RESTARTS - 1), sinks_start, sinks);
}

static void sinks_on_time_up(void *limit, int detail)
{
    (void)detail;
    *(struct watch **)limit = NULL;
}

bool sinks_await_required(struct run *run, struct ruling *why, struct error *err)
{
    struct sinks_state *sinks = run_parts(run)->sinks;
    if (!sinks)
        return true;
    sinks->failing = sinks->required;
    error_format(&sinks->failure, ERROR_TIMEOUT, "it did not answer in time");
    loop_hold(run_loop(run), true);
    sinks_start(sinks, 0);
    struct watch *limit = loop_timer(run_loop(run), START_MS, sinks_on_time_up, &limit);
    while (limit && sinks->failing && !sinks->settled && !run_stop_reason(run))
        loop_turn(run_loop(run));
    watch_cancel(&limit);
    loop_hold(run_loop(run), false);
    if (sinks_permit_actions(run, why))
        return true;
    return error_set(err, ERROR_DENIED,
                     "the %s policy (audit.sinks) requires the %s, which did not take the first record: %s", why->layer,
                     json_text(sinks->failing, "name"), sinks->failure.message);
}

bool sinks_permit_actions(const struct run *run, struct ruling *why)
{
    const struct sinks_state *sinks = run_parts(run)->sinks;
    if (!sinks || !sinks->failing)
        return true;
    AUTO_FREE char *argument = string_format("the required %s is failing", json_text(sinks->failing, "name"));
    return ruling_give(why, json_text(sinks->failing, "by"), RULE_AUDIT_SINKS, argument);
}

void sinks_close(struct run *run)
{
    struct sinks_state *sinks = run_parts(run)->sinks;
    if (!sinks)
        return;
    watch_cancel(&sinks->restart);
    if (!sinks->worker)
        sinks_start(sinks, 0);
    order_send(sinks->order, message_new("flush"), VIEW(""));
    struct watch *limit = loop_timer(run_loop(run), FLUSH_MS, sinks_on_time_up, &limit);
    while (limit && sinks->worker)
        loop_turn(run_loop(run));
    watch_cancel(&limit);
    watch_cancel(&sinks->restart);
    worker_stop(&sinks->worker);
    strings_free(&sinks->arguments);
    cJSON_Delete(sinks->plan);
    free(sinks);
    run_parts(run)->sinks = NULL;
}
