#include "core/gate/model/models.h"

#include "core/gate/events.h"
#include "core/gate/model/catalog.h"
#include "core/gate/model/model_list.h"
#include "core/gate/settings.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"
#include "core/proto/menu.h"

#include <stdlib.h>

enum { EXAMPLES = 8 };
/* About half of a small context. */
#define LARGE_REQUEST KIB(64)

struct errand;
typedef void errand_finish(struct errand *errand, const cJSON *catalog, const struct error *failure);

/* A list that is on its way, and what it is for. */
struct errand {
    struct gate *gate;
    struct endpoint endpoint;
    cJSON *setup; /* the first-run op that it answers, or NULL */
    errand_finish *finish;
    bool holds_turns;
    struct models then; /* only its counts are read */
};

static void complain(struct gate *gate, const struct error *err)
{
    if (gate_is_headless(gate))
        gate_fail(gate, err);
    else
        events_error(gate, 0, err);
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
        bool allowed = policy_permits_model(errand->gate->policy, json_text(model, "id"), &why);
        json_set_bool(model, "allowed", allowed);
        json_set_string(model, "forbidden_by", allowed ? NULL : why.layer);
    }
    return models;
}

static void write_examples(struct buf *out, const struct gate *gate, const cJSON *catalog)
{
    size_t count = 0;
    struct ruling why;
    for (const cJSON *model = catalog->child; model; model = model->next)
        if (policy_permits_model(gate->policy, json_text(model, "id"), &why) && count++ < EXAMPLES)
            buf_format(out, "%s%.60s", count > 1 ? ", " : "It serves ", json_text(model, "id"));
    if (count > EXAMPLES)
        buf_format(out, " and %zu more", count - EXAMPLES);
    if (count == 0)
        buf_append_string(out, catalog->child ? "Policy forbids all that it serves" : "It lists no model");
}

static void print_list(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct gate *gate = errand->gate;
    if (failure) {
        gate_fail(gate, failure);
        return;
    }
    AUTO_JSON cJSON *report = json_new_object();
    json_set_string(report, "provider", errand->endpoint.provider);
    const cJSON *models = json_set(report, "models", annotate(errand, catalog));
    AUTO_BUF struct buf text = {0};
    if (gate->options->json)
        json_write(&text, report);
    else if (!models->child)
        events_notice(gate, "info", "The endpoint lists no model.");
    for (const cJSON *model = models->child; model && !gate->options->json; model = model->next) {
        buf_format(&text, "%-40s  ", json_text(model, "id"));
        catalog_describe(&text, model);
        buf_append_byte(&text, '\n');
    }
    string_replace(&gate->tally.output, buf_string(&text));
    gate_end(gate, "done", STATUS_DONE, NULL);
}

static void send_menu(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct gate *gate = errand->gate;
    if (errand->then.wishes != gate->models.wishes)
        return;
    if (failure) {
        events_error(gate, 0, failure);
        return;
    }
    AUTO_JSON cJSON *models = annotate(errand, catalog);
    AUTO_JSON cJSON *menu = menu_new("Model", "The endpoint lists no model.");
    for (const cJSON *model = models->child; model; model = model->next) {
        const char *id = json_text(model, "id");
        AUTO_BUF struct buf detail = {0};
        buf_append_string(&detail, string_equal(id, gate->endpoint.model) ? "now, " : "");
        catalog_describe(&detail, model);
        cJSON *item = menu_add(menu, id, buf_string(&detail));
        if (errand->setup)
            json_set_string(json_set(item, "op", json_copy(errand->setup)), "model", id);
        else
            json_set_string(menu_set_op(item, "models"), "argument", id);
    }
    peer_send(&gate->ui, menu, VIEW(""));
}

static bool check_served(const struct errand *errand, const cJSON *catalog, struct error *err)
{
    const struct endpoint *endpoint = &errand->endpoint;
    if (!catalog || !catalog->child || endpoint->deployments || catalog_find(catalog, endpoint->model))
        return true;
    AUTO_BUF struct buf examples = {0};
    write_examples(&examples, errand->gate, catalog);
    return error_set(err, ERROR_USAGE, "the endpoint lists no \"%.60s\". %s. To use an unlisted id, start with --model",
                     endpoint->model, buf_string(&examples));
}

static void save_choice(struct gate *gate, const cJSON *setup)
{
    struct models *models = &gate->models;
    string_replace(&models->provider, json_string(setup, "provider"));
    string_replace(&models->base_url, json_string(setup, "base_url"));
    struct error err;
    if (!config_save_endpoint(&gate->config, models->provider, models->base_url, gate->endpoint.model, &err))
        events_notice(gate, "warning", "This choice holds for this run only: %s", err.message);
}

/* An endpoint that has no list can still serve the model. */
static void switch_model(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct gate *gate = errand->gate;
    struct error err;
    if (errand->then.wishes != gate->models.wishes)
        return;
    if (failure && failure->kind == ERROR_INTERRUPTED) {
        events_error(gate, 0, failure);
        return;
    }
    catalog_teach(catalog, &errand->endpoint);
    if (!check_served(errand, catalog, &err) || !settings_switch_endpoint(gate, &errand->endpoint, &err)) {
        events_error(gate, 0, &err);
        return;
    }
    gate->models.switches++;
    if (errand->setup)
        save_choice(gate, errand->setup);
}

static void refuse_start(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    AUTO_BUF struct buf examples = {0};
    if (failure)
        buf_format(&examples, "Also, %s", failure->message);
    else
        write_examples(&examples, errand->gate, catalog);
    struct error err;
    error_format(&err, ERROR_USAGE,
                 "no model is named for the provider \"%s\"; pass --model ID, or set \"model\" in %s. %s",
                 errand->endpoint.provider, errand->gate->config.path, buf_string(&examples));
    gate_fail(errand->gate, &err);
}

static void learn(struct errand *errand, const cJSON *catalog, const struct error *failure)
{
    struct gate *gate = errand->gate;
    if (errand->then.switches != gate->models.switches)
        return;
    catalog_teach(catalog, &gate->endpoint);
    gate->models.agent_outdated = catalog != NULL;
    if (failure && errand->holds_turns)
        events_notice(gate, "warning", "%s", failure->message);
    struct error err;
    if (!terms_check_price(gate, &gate->endpoint, &err))
        gate_fail(gate, &err);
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
    struct gate *gate = errand->gate;
    if (!gate->stop_reason)
        errand->finish(errand, catalog, failure);
    gate->models.awaited -= errand->holds_turns;
    errand_free(errand);
    turns_advance(gate);
}

/* The endpoint of `setup`, or with NULL the present one. */
static bool send_errand(struct gate *gate, const cJSON *setup, const char *model, errand_finish *finish,
                        bool holds_turns, struct error *err)
{
    struct options choice = *gate->options;
    if (setup || gate->models.provider || gate->models.base_url) {
        choice.provider = setup ? json_string(setup, "provider") : gate->models.provider;
        choice.base_url = setup ? json_string(setup, "base_url") : gate->models.base_url;
        choice.api = NULL;
    }
    choice.model = model;
    struct errand *errand = memory_new(1, sizeof *errand);
    *errand = (struct errand){.gate = gate, .finish = finish, .holds_turns = holds_turns, .then = gate->models};
    if (!endpoint_locate(&errand->endpoint, &choice, &gate->config, err) ||
        (model && !terms_check_endpoint(gate, &errand->endpoint, err))) {
        errand_free(errand);
        return false;
    }
    errand->setup = setup ? json_copy(setup) : NULL;
    secrets_add(&gate->secrets, "key", buf_view(&errand->endpoint.key));
    gate->models.awaited += holds_turns;
    model_list_fetch(gate, &errand->endpoint, on_list, errand);
    return true;
}

void models_start(struct gate *gate)
{
    const struct endpoint *endpoint = &gate->endpoint;
    if (endpoint->warning)
        events_notice(gate, "warning", "%s", endpoint->warning);
    if (!endpoint->provider || !options_need_model(gate->options))
        return;
    struct ruling why;
    bool needed = !endpoint->model || terms_lack_price(gate->policy, endpoint, &why) ||
                  (endpoint->built_in && endpoint->api == API_MESSAGES && endpoint->effort && !endpoint->thinking);
    bool useful = gate->options->command == COMMAND_INTERACTIVE &&
                  policy_permits_network(gate->policy, NETWORK_ENDPOINT_ONLY, &why);
    struct error err;
    gate->models.asked = needed || useful;
    if (gate->models.asked && !send_errand(gate, NULL, NULL, endpoint->model ? learn : refuse_start, needed, &err))
        gate_fail(gate, &err);
}

void models_note_request(struct gate *gate, size_t bytes)
{
    if (gate->models.asked || gate->endpoint.context_window > 0 || bytes < LARGE_REQUEST)
        return;
    gate->models.asked = true;
    struct error err;
    if (!send_errand(gate, NULL, NULL, learn, false, &err))
        events_notice(gate, "warning", "%s", err.message);
}

bool models_admit_turn(struct gate *gate)
{
    if (gate->models.awaited)
        return false;
    if (gate->models.agent_outdated)
        turns_configure(gate);
    gate->models.agent_outdated = false;
    return true;
}

static void serve_wish(struct gate *gate, const cJSON *setup, const char *model)
{
    errand_finish *finish = gate_is_headless(gate) ? print_list : model ? switch_model : send_menu;
    struct error err;
    gate->models.wishes++;
    if (!send_errand(gate, setup, model, finish, model != NULL, &err))
        complain(gate, &err);
}

void models_serve(struct gate *gate, const cJSON *op)
{
    serve_wish(gate, NULL, json_string(op, "argument"));
}

void models_serve_setup(struct gate *gate, const cJSON *op)
{
    struct error err;
    if (!json_string(op, "provider") == !json_string(op, "base_url")) {
        error_format(&err, ERROR_USAGE, "choose a provider or a base URL");
        complain(gate, &err);
        return;
    }
    serve_wish(gate, op, json_string(op, "model"));
}

void models_free(struct models *models)
{
    free(models->provider);
    free(models->base_url);
}
