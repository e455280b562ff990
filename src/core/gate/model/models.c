#include "core/gate/model/models.h"

#include "core/gate/model/catalog.h"
#include "core/gate/model/model_list.h"
#include "core/gate/settings.h"
#include "core/gate/state.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"
#include "core/proto/menu.h"
#include "core/store/config_edit.h"

#include <stdlib.h>

enum { EXAMPLES = 8 };
/* About half of a small context. */
#define LARGE_REQUEST KIB(64)

struct errand;
typedef void errand_finish(struct errand *errand, const cJSON *catalog, const struct error *failure);

/* A list that is on its way, and what it is for. */
struct errand {
    struct run *run;
    struct endpoint endpoint;
    cJSON *setup; /* the first-run op that it answers, or NULL */
    errand_finish *finish;
    bool holds_turns;
    struct models then; /* only its counts are read */
};

static void complain(struct run *run, const struct error *err)
{
    if (run_is_headless(run))
        run_fail(run, err);
    else
        events_error(run_events(run), 0, err);
}

/* A copy with the config's prices, and `forbidden_by` where policy has something against the model. */
static cJSON *annotate(const struct errand *errand, const cJSON *catalog)
{
    cJSON *models = json_copy(catalog);
    for (cJSON *model = models->child; model; model = model->next) {
        struct ruling why;
        const cJSON *prices = json_get(errand->endpoint.prices, json_text(model, "id"));
        if (prices)
            json_set(model, "prices", json_copy(prices));
        bool allowed = policy_permits_model(run_policy(errand->run), json_text(model, "id"), &why);
        json_set_bool(model, "allowed", allowed);
        json_set_string(model, "forbidden_by", allowed ? NULL : why.layer);
    }
    return models;
}

static void write_examples(struct buf *out, const struct run *run, const cJSON *catalog)
{
    size_t count = 0;
    struct ruling why;
    for (const cJSON *model = catalog->child; model; model = model->next)
        if (policy_permits_model(run_policy(run), json_text(model, "id"), &why) && count++ < EXAMPLES)
            buf_format(out, "%s%.60s", count > 1 ? ", " : "It serves ", json_text(model, "id"));
    if (count > EXAMPLES)
        buf_format(out, " and %zu more", count - EXAMPLES);
    if (count == 0)
        buf_append_string(out, catalog->child ? "Policy forbids all that it serves" : "It lists no model");
}

static void print_list(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct run *run = errand->run;
    if (failure) {
        run_fail(run, failure);
        return;
    }
    AUTO_JSON cJSON *report = json_new_object();
    json_set_string(report, "provider", errand->endpoint.provider);
    const cJSON *models = json_set(report, "models", annotate(errand, catalog));
    AUTO_BUF struct buf text = {0};
    if (run_options(run)->json)
        json_write(&text, report);
    else if (!models->child)
        events_notice(run_events(run), "info", "The endpoint lists no model.");
    for (const cJSON *model = models->child; model && !run_options(run)->json; model = model->next) {
        buf_format(&text, "%-40s  ", json_text(model, "id"));
        catalog_describe(&text, model);
        buf_append_byte(&text, '\n');
    }
    run_set_output(run, buf_string(&text));
    run_end(run, "done", STATUS_DONE, NULL);
}

static void send_menu(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct run *run = errand->run;
    if (errand->then.wishes != run->models.wishes)
        return;
    if (failure) {
        events_error(run_events(run), 0, failure);
        return;
    }
    AUTO_JSON cJSON *models = annotate(errand, catalog);
    AUTO_JSON cJSON *menu = menu_new("Model", "The endpoint lists no model.");
    for (const cJSON *model = models->child; model; model = model->next) {
        const char *id = json_text(model, "id");
        AUTO_BUF struct buf detail = {0};
        buf_append_string(&detail, string_equal(id, run_endpoint(run)->model) ? "now, " : "");
        catalog_describe(&detail, model);
        cJSON *item = menu_add(menu, id, buf_string(&detail));
        if (errand->setup)
            json_set_string(json_set(item, "op", json_copy(errand->setup)), "model", id);
        else
            json_set_string(menu_set_op(item, "models"), "argument", id);
    }
    peer_send(run_client(run), menu, VIEW(""));
}

static bool check_served(const struct errand *errand, const cJSON *catalog, struct error *err)
{
    const struct endpoint *endpoint = &errand->endpoint;
    if (!catalog || !catalog->child || endpoint->deployments || catalog_find(catalog, endpoint->model))
        return true;
    AUTO_BUF struct buf examples = {0};
    write_examples(&examples, errand->run, catalog);
    return error_set(err, ERROR_USAGE, "the endpoint lists no \"%.60s\". %s. To use an unlisted id, start with --model",
                     endpoint->model, buf_string(&examples));
}

static void save_choice(struct run *run, const cJSON *setup)
{
    struct models *models = &run->models;
    string_replace(&models->provider, json_string(setup, "provider"));
    string_replace(&models->base_url, json_string(setup, "base_url"));
    struct error err;
    if (!config_save_endpoint(run_config(run), models->provider, models->base_url, run_endpoint(run)->model, &err))
        events_notice(run_events(run), "warning", "This choice holds for this run only: %s", err.message);
}

/* An endpoint that has no list can still serve the model. */
static void switch_model(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct run *run = errand->run;
    struct error err;
    if (errand->then.wishes != run->models.wishes)
        return;
    if (failure && failure->kind == ERROR_INTERRUPTED) {
        events_error(run_events(run), 0, failure);
        return;
    }
    catalog_teach(catalog, &errand->endpoint);
    if (!check_served(errand, catalog, &err) || !settings_switch_endpoint(run, &errand->endpoint, &err)) {
        events_error(run_events(run), 0, &err);
        return;
    }
    run->models.switches++;
    if (errand->setup)
        save_choice(run, errand->setup);
}

static void refuse_start(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    AUTO_BUF struct buf examples = {0};
    if (failure)
        buf_format(&examples, "Also, %s", failure->message);
    else
        write_examples(&examples, errand->run, catalog);
    struct error err;
    error_format(&err, ERROR_USAGE,
                 "no model is named for the provider \"%s\"; pass --model ID, or set \"model\" in %s. %s",
                 errand->endpoint.provider, run_config(errand->run)->path, buf_string(&examples));
    run_fail(errand->run, &err);
}

static void learn(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct run *run = errand->run;
    if (errand->then.switches != run->models.switches)
        return;
    catalog_teach(catalog, run_endpoint(run));
    run->models.agent_outdated = catalog != NULL;
    if (failure && errand->holds_turns)
        events_notice(run_events(run), "warning", "%s", failure->message);
    struct error err;
    if (!terms_check_price(run, run_endpoint(run), &err))
        run_fail(run, &err);
}

static void errand_free(struct errand *errand)
{
    endpoint_free(&errand->endpoint);
    json_free_variable(&errand->setup);
    free(errand);
}

static void on_list(void *context, const cJSON *catalog, const struct error *failure)
{
    struct errand *errand = context;
    struct run *run = errand->run;
    if (!run_stop_reason(run))
        errand->finish(errand, catalog, failure);
    run->models.awaited -= errand->holds_turns;
    errand_free(errand);
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        turns_advance(agent);
}

/* The endpoint of `setup`, or with NULL the present one. */
static bool send_errand(struct run *run, const cJSON *setup, const char *model, errand_finish *finish, bool holds_turns,
                        struct error *err)
{
    struct options choice = *run_options(run);
    if (setup || run->models.provider || run->models.base_url) {
        choice.provider = setup ? json_string(setup, "provider") : run->models.provider;
        choice.base_url = setup ? json_string(setup, "base_url") : run->models.base_url;
        choice.api = NULL;
    }
    choice.model = model;
    struct errand *errand = memory_new(1, sizeof *errand);
    *errand = (struct errand){.run = run, .finish = finish, .holds_turns = holds_turns, .then = run->models};
    if (!endpoint_locate(&errand->endpoint, &choice, run_config(run), err) ||
        (model && !terms_check_endpoint(run, &errand->endpoint, err))) {
        errand_free(errand);
        return false;
    }
    errand->setup = setup ? json_copy(setup) : NULL;
    secrets_add(run_secrets(run), "key", buf_view(&errand->endpoint.key));
    run->models.awaited += holds_turns;
    model_list_fetch(run, &errand->endpoint, on_list, errand);
    return true;
}

void models_start(struct run *run)
{
    const struct endpoint *endpoint = run_endpoint(run);
    if (endpoint->warning)
        events_notice(run_events(run), "warning", "%s", endpoint->warning);
    if (!endpoint->provider || !options_need_model(run_options(run)))
        return;
    struct ruling why;
    bool needed = !endpoint->model || terms_lack_price(run_policy(run), endpoint, &why) ||
                  (endpoint->built_in && endpoint->api == API_MESSAGES && endpoint->effort && !endpoint->thinking);
    bool useful = run_options(run)->command == COMMAND_INTERACTIVE &&
                  policy_permits_network(run_policy(run), NETWORK_ENDPOINT_ONLY, &why);
    struct error err;
    run->models.asked = needed || useful;
    if (run->models.asked && !send_errand(run, NULL, NULL, endpoint->model ? learn : refuse_start, needed, &err))
        run_fail(run, &err);
}

void models_note_request(struct run *run, size_t bytes)
{
    if (run->models.asked || run_endpoint(run)->context_window > 0 || bytes < LARGE_REQUEST)
        return;
    run->models.asked = true;
    struct error err;
    if (!send_errand(run, NULL, NULL, learn, false, &err))
        events_notice(run_events(run), "warning", "%s", err.message);
}

bool models_admit_turn(struct run *run)
{
    if (run->models.awaited)
        return false;
    if (run->models.agent_outdated)
        turns_configure(run);
    run->models.agent_outdated = false;
    return true;
}

static void serve_wish(struct run *run, const cJSON *setup, const char *model)
{
    errand_finish *finish = run_is_headless(run) ? print_list : model ? switch_model : send_menu;
    struct error err;
    run->models.wishes++;
    if (!send_errand(run, setup, model, finish, model != NULL, &err))
        complain(run, &err);
}

void models_serve(struct run *run, const cJSON *op)
{
    serve_wish(run, NULL, json_string(op, "argument"));
}

void models_serve_setup(struct run *run, const cJSON *op)
{
    struct error err;
    if (!json_string(op, "provider") == !json_string(op, "base_url")) {
        error_format(&err, ERROR_USAGE, "choose a provider or a base URL");
        complain(run, &err);
        return;
    }
    serve_wish(run, op, json_string(op, "model"));
}

void models_free(struct models *models)
{
    free(models->provider);
    free(models->base_url);
}
