#include "core/gate/model/models.h"

#include "core/gate/model/model_list.h"
#include "core/gate/person/records.h"
#include "core/gate/settings.h"
#include "core/gate/store.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"

#include <stdlib.h>

/* About half of a small context. */
#define LARGE_REQUEST KIB(64)

struct models {
    cJSON *setup; /* the first-run choice, which replaces the flags */
    struct lookup *lookups;
    int64_t wishes;   /* how many the person has made; the answer to an earlier one is dropped */
    int64_t switches; /* how often the model has changed */
    bool asked;       /* for the list, to learn from it */
};

/* `summary` is NULL after a failure. */
typedef void lookup_use(struct lookup *lookup, struct message *summary, const struct error *failure);

/* A list that is on its way, and what it is for. */
struct lookup {
    struct model_list list; /* first, so that its handler finds the rest */
    struct lookup *next;
    lookup_use *use;
    cJSON *setup; /* the first-run op that it answers, or NULL */
    bool holds_turns;
    int64_t wishes;
    int64_t switches;
};

static void models_complain(struct run *run, const struct error *err)
{
    if (run_is_headless(run))
        run_fail(run, err);
    else
        events_error(run_events(run), 0, err);
}

static void models_show(struct lookup *lookup, struct message *summary, const struct error *failure)
{
    struct run *run = lookup->list.run;
    if (lookup->wishes != run_parts(run)->models->wishes)
        return;
    if (failure) {
        models_complain(run, failure);
    } else if (run_is_headless(run)) {
        if (!summary->body.len)
            events_notice(run_events(run), "info", "The endpoint lists no model.");
        run_set_output(run, buf_string(&summary->body));
        run_end(run, "done", STATUS_DONE, NULL);
    } else {
        json_set_string(summary->json, "type", "model_list");
        if (lookup->setup)
            json_set(summary->json, "setup", json_copy(lookup->setup));
        peer_send(run_client(run), summary->json, VIEW(""));
    }
}

/* An endpoint that has no list can still serve the model. */
static bool models_check_served(struct endpoint *endpoint, const cJSON *summary, struct error *err)
{
    model_list_teach(endpoint, json_get(summary, "entry"));
    return !json_true(summary, "unlisted") || endpoint->deployments ||
           error_set(err, ERROR_USAGE, "the endpoint lists no \"%.60s\". %s. To use an unlisted id, start with --model",
                     endpoint->model, json_text(summary, "examples"));
}

static void models_switch(struct lookup *lookup, struct message *summary, const struct error *failure)
{
    struct run *run = lookup->list.run;
    struct models *models = run_parts(run)->models;
    struct error err;
    if (lookup->wishes != models->wishes)
        return;
    if (failure && failure->kind == ERROR_INTERRUPTED) {
        events_error(run_events(run), 0, failure);
        return;
    }
    if (!models_check_served(&lookup->list.endpoint, summary ? summary->json : NULL, &err) ||
        !settings_switch_endpoint(run, &lookup->list.endpoint, &err)) {
        events_error(run_events(run), 0, &err);
        return;
    }
    models->switches++;
    if (!lookup->setup)
        return;
    cJSON_Delete(models->setup);
    models->setup = json_copy(lookup->setup);
    records_tell(run, RECORDS_CONFIG, json_copy(lookup->setup), VIEW(""));
}

static void models_refuse_start(struct lookup *lookup, struct message *summary, const struct error *failure)
{
    struct error err;
    error_format(&err, ERROR_USAGE,
                 "no model is named for the provider \"%s\"; pass --model ID, or set \"model\" in %s. %s%s",
                 lookup->list.endpoint.provider, run_config(lookup->list.run)->path, failure ? "Also, " : "",
                 failure ? failure->message : json_text(summary->json, "examples"));
    run_fail(lookup->list.run, &err);
}

static void models_learn(struct lookup *lookup, struct message *summary, const struct error *failure)
{
    struct run *run = lookup->list.run;
    struct error err;
    if (lookup->switches != run_parts(run)->models->switches)
        return;
    if (summary) {
        model_list_teach(run_endpoint(run), json_get(summary->json, "entry"));
        for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
            agent_turn(agent)->outdated = true;
    } else if (lookup->holds_turns) {
        events_notice(run_events(run), "warning", "%s", failure->message);
    }
    if (!terms_check_price(run, run_endpoint(run), &err))
        run_fail(run, &err);
}

static void models_end_lookup(struct lookup *lookup)
{
    struct run *run = lookup->list.run;
    bool held = lookup->holds_turns;
    struct lookup **link = &run_parts(run)->models->lookups;
    while (*link != lookup)
        link = &(*link)->next;
    *link = lookup->next;
    model_list_free(&lookup->list);
    cJSON_Delete(lookup->setup);
    free(lookup);
    if (held)
        turns_release(run);
}

static void models_on_list(struct model_list *list, struct message *summary, const struct error *failure)
{
    struct lookup *lookup = (struct lookup *)list;
    if (!run_stop_reason(list->run))
        lookup->use(lookup, summary, failure);
    models_end_lookup(lookup);
}

static void models_on_endpoint(void *context, struct message *reply, const struct error *failure)
{
    struct lookup *lookup = context;
    struct run *run = lookup->list.run;
    struct endpoint *endpoint = &lookup->list.endpoint;
    struct error err;
    if (!failure && (!endpoint_decode(endpoint, reply->json, &err) ||
                     (lookup->use == models_switch && !terms_check_endpoint(run, endpoint, &err))))
        failure = &err;
    if (!failure) {
        secrets_add(run_secrets(run), "key", buf_view(&endpoint->key));
        model_list_fetch(&lookup->list);
        return;
    }
    if (lookup->use == models_switch)
        models_complain(run, failure);
    else if (!run_stop_reason(run))
        lookup->use(lookup, NULL, failure);
    models_end_lookup(lookup);
}

/* At the endpoint of `setup`, or with NULL the present one. `model` is the one to switch to, or NULL. */
static void models_look_up(struct run *run, const cJSON *setup, const char *model, lookup_use *use, bool holds_turns)
{
    struct models *models = run_parts(run)->models;
    struct model_list list = {.run = run, .done = models_on_list};
    list.model = string_copy(model ? model : run_endpoint(run)->model);
    struct lookup *lookup = memory_new(1, sizeof *lookup);
    *lookup = (struct lookup){list,           models->lookups, use, setup ? json_copy(setup) : NULL, holds_turns,
                              models->wishes, models->switches};
    models->lookups = lookup;
    if (holds_turns)
        turns_hold(run);
    cJSON *query = message_new("endpoint");
    json_set_bool(query, "switching", true);
    json_set_string(query, "model", model);
    if (setup || models->setup)
        json_set(query, "setup", json_copy(setup ? setup : models->setup));
    store_ask(run, query, VIEW(""), models_on_endpoint, lookup);
}

void models_start(struct run *run)
{
    const struct endpoint *endpoint = run_endpoint(run);
    struct models *models = run_parts(run)->models = memory_new(1, sizeof *models);
    if (endpoint->warning)
        events_notice(run_events(run), "warning", "%s", endpoint->warning);
    if (!endpoint->provider || !options_need_model(run_options(run)))
        return;
    struct ruling why;
    bool needed = !endpoint->model || terms_lack_price(run_policy(run), endpoint, &why) ||
                  (endpoint->built_in && endpoint->api == API_MESSAGES && endpoint->effort && !endpoint->thinking);
    bool useful = run_options(run)->command == COMMAND_INTERACTIVE &&
                  policy_permits_network(run_policy(run), NETWORK_ENDPOINT_ONLY, &why);
    models->asked = needed || useful;
    if (models->asked)
        models_look_up(run, NULL, NULL, endpoint->model ? models_learn : models_refuse_start, needed);
}

void models_note_request(struct run *run, size_t bytes)
{
    struct models *models = run_parts(run)->models;
    if (models->asked || run_endpoint(run)->context_window > 0 || bytes < LARGE_REQUEST)
        return;
    models->asked = true;
    models_look_up(run, NULL, NULL, models_learn, false);
}

static void models_serve_wish(struct run *run, const cJSON *setup, const char *model)
{
    run_parts(run)->models->wishes++;
    models_look_up(run, setup, model, model ? models_switch : models_show, model != NULL);
}

void models_serve(struct run *run, const cJSON *op)
{
    models_serve_wish(run, NULL, json_string(op, "argument"));
}

void models_serve_setup(struct run *run, const cJSON *op)
{
    if (!json_string(op, "provider") == !json_string(op, "base_url"))
        models_complain(run, &(struct error){ERROR_USAGE, "choose a provider or a base URL"});
    else
        models_serve_wish(run, op, json_string(op, "model"));
}

void models_close(struct run *run)
{
    AUTO_FREE struct models *models = run_parts(run)->models;
    if (!models)
        return;
    while (models->lookups)
        models_end_lookup(models->lookups);
    cJSON_Delete(models->setup);
    run_parts(run)->models = NULL;
}
