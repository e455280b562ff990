/* holdfast-catalog: reads the pages of one endpoint's list of models, and sums them up. It can only compute. */
#include "core/os/child.h"
#include "core/os/confine/confine.h"
#include "core/os/service.h"
#include "ui/catalog/catalog.h"

#include <unistd.h>

enum { EXAMPLES = 8 };

static void main_serve_page(void *context, struct task *task, struct message *order)
{
    cJSON *catalog = context;
    int earlier = cJSON_GetArraySize(catalog);
    AUTO_BUF struct buf after = {0};
    struct error err;
    if (!catalog_add_page(catalog, &after, buf_view(&order->body), &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    cJSON *fields = json_new_object();
    cJSON *ids = json_set(fields, "ids", json_new_array());
    for (const cJSON *model = cJSON_GetArrayItem(catalog, earlier); model; model = model->next)
        json_set_string(ids, NULL, json_text(model, "id"));
    json_set_view(fields, "after", buf_view(&after));
    task_reply(task, NULL, fields, VIEW(""));
}

/* Adds the config's prices, and what policy says of each model. */
static void main_annotate(cJSON *catalog, const cJSON *order)
{
    AUTO_STRINGS struct strings layers = {0};
    json_strings(&layers, order, "forbidden_by");
    cJSON *model = catalog->child;
    for (size_t i = 0; model && i < layers.count; model = model->next, i++) {
        const cJSON *prices = json_get(json_get(order, "prices"), json_text(model, "id"));
        if (prices)
            json_set(model, "prices", json_copy(prices));
        json_set_bool(model, "allowed", !*layers.items[i]);
        if (*layers.items[i])
            json_set_string(model, "forbidden_by", layers.items[i]);
    }
}

static void main_write_examples(struct buf *out, const cJSON *catalog)
{
    size_t count = 0;
    for (const cJSON *model = catalog->child; model; model = model->next)
        if (json_true(model, "allowed") && count++ < EXAMPLES)
            buf_format(out, "%s%.60s", count > 1 ? ", " : "It serves ", json_text(model, "id"));
    if (count > EXAMPLES)
        buf_format(out, " and %zu more", count - EXAMPLES);
    if (count == 0)
        buf_append_string(out, catalog->child ? "Policy forbids all that it serves" : "It lists no model");
}

/* What `holdfast models` prints. */
static void main_write_report(struct buf *out, const cJSON *catalog, const cJSON *order)
{
    if (json_true(order, "json")) {
        AUTO_JSON cJSON *report = json_new_object();
        json_set_string(report, "provider", json_string(order, "provider"));
        json_set(report, "models", json_copy(catalog));
        json_write(out, report);
        return;
    }
    for (const cJSON *model = catalog->child; model; model = model->next) {
        buf_format(out, "%-40s  ", json_text(model, "id"));
        catalog_describe(out, model);
        buf_append_byte(out, '\n');
    }
}

static void main_serve_summarise(void *context, struct task *task, struct message *order)
{
    cJSON *catalog = context;
    cJSON *fields = json_new_object();
    const cJSON *entry = catalog_find(catalog, json_text(order->json, "model"));
    if (entry)
        json_set(fields, "entry", json_copy(entry));
    json_set_bool(fields, "unlisted", catalog->child && !entry);
    json_set_string(fields, "model", json_string(order->json, "model"));
    main_annotate(catalog, order->json);
    json_set(fields, "models", json_copy(catalog));
    AUTO_BUF struct buf examples = {0};
    main_write_examples(&examples, catalog);
    json_set_view(fields, "examples", buf_view(&examples));
    AUTO_BUF struct buf report = {0};
    main_write_report(&report, catalog, order->json);
    task_reply(task, NULL, fields, buf_view(&report));
}

int main(void)
{
    static const struct service_entry entries[] = {
        {"page", main_serve_page, false}, {"summarise", main_serve_summarise, false}, {0}};
    int channel = child_enter();
    struct loop *loop = NULL;
    struct error err;
    if (!loop_open(&loop, &err))
        _exit(STATUS_ERROR);
    const struct service_setup setup = {entries, json_new_array(), NULL};
    bool confined = confine_worker(&(struct confinement){0}, &err);
    const struct service *service = service_open(loop, channel, &setup, confined ? NULL : &err);
    while (service_is_open(service))
        loop_turn(loop);
    _exit(STATUS_DONE);
}
