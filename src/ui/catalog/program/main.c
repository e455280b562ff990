/* holdfast-catalog: reads one endpoint's list of models, and says what follows from it. It can only compute, and asks
 * the gate for each page. */
#include "core/base/digest.h"
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "core/os/service.h"
#include "core/proto/names.h"
#include "core/store/policy/parse.h"
#include "ui/catalog/catalog.h"

#include <string.h>
#include <unistd.h>

enum { EXAMPLES = 8, MAX_PAGES = 50, UNAUTHORIZED = 401, FORBIDDEN = 403 };

struct listing {
    struct task *task;
    cJSON *order;
    cJSON *catalog;
    struct policy *policy; /* only to mark the list: the gate judges the model that is chosen */
    int pages;
};

/* Adds the config's prices, and what policy says of each model. */
static void listing_annotate(const struct listing *listing)
{
    for (cJSON *model = listing->catalog->child; model; model = model->next) {
        const cJSON *prices = json_get(json_get(listing->order, "prices"), json_text(model, "id"));
        if (prices)
            json_set(model, "prices", json_copy(prices));
        struct ruling why;
        bool allowed = policy_permits_model(listing->policy, json_text(model, "id"), &why);
        json_set_bool(model, "allowed", allowed);
        if (!allowed)
            json_set_string(model, "forbidden_by", why.layer);
    }
}

static void listing_write_examples(struct buf *out, const cJSON *catalog)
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
static void listing_write_report(struct buf *out, const cJSON *catalog, const cJSON *order)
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

static void listing_refuse_start(const struct listing *listing, const char *lead, const char *reason)
{
    struct error err;
    error_format(&err, ERROR_USAGE,
                 "no model is named for the provider \"%s\"; pass --model ID, or set \"model\" in %s. %s%s",
                 json_text(listing->order, "provider"), json_text(listing->order, "config"), lead, reason);
    task_reply(listing->task, &err, NULL, VIEW(""));
}

static bool listing_lacks_model(const struct listing *listing)
{
    return json_is(listing->order, "type", "learn") && !json_string(listing->order, "model");
}

/* An endpoint that has no list can still serve the model that the person asks for. */
static void listing_fail(const struct listing *listing, struct error *err)
{
    error_format_prefix(err, "cannot list the models at %s", json_text(listing->order, "origin"));
    if (error_status(err) != STATUS_POLICY && err->kind != ERROR_INTERRUPTED)
        err->kind = ERROR_FAILED;
    bool harmless = json_string(listing->order, "argument") && err->kind != ERROR_INTERRUPTED;
    if (listing_lacks_model(listing))
        listing_refuse_start(listing, "Also, ", err->message);
    else
        task_reply(listing->task, harmless ? NULL : err, NULL, VIEW(""));
}

static void listing_conclude(const struct listing *listing)
{
    const cJSON *order = listing->order;
    const char *wanted = json_string(order, "argument");
    const cJSON *entry = catalog_find(listing->catalog, wanted ? wanted : json_text(order, "model"));
    AUTO_JSON cJSON *lesson =
        catalog_lesson(entry, json_integer(order, "api", 0) == API_MESSAGES, json_string(order, "effort") != NULL);
    AUTO_BUF struct buf text = {0};
    listing_annotate(listing);
    if (!wanted && !json_is(order, "type", "learn")) {
        cJSON *reply = json_new_object();
        json_set_string(reply, "model", json_string(order, "model"));
        json_set(reply, "models", json_copy(listing->catalog));
        listing_write_report(&text, listing->catalog, order);
        task_reply(listing->task, NULL, reply, buf_view(&text));
        return;
    }
    listing_write_examples(&text, listing->catalog);
    struct error err;
    if (listing_lacks_model(listing)) {
        listing_refuse_start(listing, "", buf_string(&text));
    } else if (wanted && !entry && listing->catalog->child && !json_true(order, "deployments")) {
        error_format(&err, ERROR_USAGE,
                     "the endpoint lists no \"%.60s\". %s. To use an unlisted id, start with --model", wanted,
                     buf_string(&text));
        task_reply(listing->task, &err, NULL, VIEW(""));
    } else {
        task_reply(listing->task, NULL, json_copy(lesson), VIEW(""));
    }
}

static void listing_ask_for_page(const struct listing *listing, struct view after)
{
    AUTO_BUF struct buf encoded = {0};
    for (size_t i = 0; i < after.len; i++) {
        char lower = ascii_lower(after.data[i]);
        bool plain = (lower >= 'a' && lower <= 'z') || strchr("0123456789-._~", lower);
        buf_format(&encoded, plain ? "%c" : "%%%02X", after.data[i]);
    }
    cJSON *report = message_new("fetch");
    json_set_view(report, "after", buf_view(&encoded));
    task_report(listing->task, report, VIEW(""));
}

static bool listing_take_page(struct listing *listing, struct buf *after, const struct message *page, struct error *err)
{
    int status = (int)json_integer(page->json, "status", 0);
    if (!json_true(page->json, "ok"))
        return message_get_error(page->json, err);
    if (status / 100 != 2)
        return error_set(err, ERROR_FAILED, "HTTP %d; check the %s", status,
                         status == UNAUTHORIZED || status == FORBIDDEN ? "key" : "base URL");
    return catalog_add_page(listing->catalog, after, buf_view(&page->body), err) &&
           (!after->len || ++listing->pages < MAX_PAGES ||
            error_set(err, ERROR_INVALID, "the list has more than %d pages", MAX_PAGES));
}

static void listing_on_answer(void *context, struct message *answer)
{
    struct listing *listing = context;
    AUTO_BUF struct buf after = {0};
    struct error err;
    if (!listing_take_page(listing, &after, answer, &err))
        listing_fail(listing, &err);
    else if (after.len)
        listing_ask_for_page(listing, buf_view(&after));
    else
        listing_conclude(listing);
}

static void listing_begin(void *context, struct task *task, struct message *order)
{
    struct listing *listing = context;
    *listing = (struct listing){.task = task, .order = json_copy(order->json), .catalog = json_new_array()};
    listing->policy = policy_new();
    struct error err;
    if (!policy_read_layers(listing->policy, buf_view(&order->body), &err)) {
        task_reply(task, &err, NULL, VIEW(""));
        return;
    }
    task_listen(task, listing_on_answer, listing);
    listing_ask_for_page(listing, VIEW(""));
}

int main(void)
{
    static const struct service_entry entries[] = {
        {"learn", listing_begin, false}, {"models", listing_begin, false}, {"setup", listing_begin, false}, {0}};
    int channel = child_enter();
    struct loop *loop = NULL;
    struct listing listing = {0};
    struct error err;
    if (!loop_open(&loop, &err))
        _exit(STATUS_ERROR);
    const struct service_setup setup = {entries, &listing, NULL};
    digest_prepare();
    bool confined = confine_worker(&(struct confinement){0}, &err);
    const struct service *service = service_open(loop, channel, &setup, confined ? NULL : &err);
    while (service_is_open(service))
        loop_turn(loop);
    _exit(STATUS_DONE);
}
