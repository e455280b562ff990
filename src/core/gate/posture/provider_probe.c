#include "core/gate/posture/provider_probe.h"

#include "core/gate/network/exchange.h"
#include "core/gate/startup.h"
#include "core/gate/state.h"
#include "core/os/decoy.h"

#include <stdio.h>
#include <stdlib.h>

#define MADE_UP_KEY "holdfast-probe-key"
#define EMPTY_ANSWER "Content-Length: 0\r\nConnection: close\r\n\r\n"

enum { TIMEOUT_MS = 5000 };

struct provider_probe {
    struct run *owner;
    probes_done *done;
    void *context;
    struct run run;
    struct options options;
    struct strings headers;
    struct decoy *endpoint;
    struct decoy *elsewhere;
    struct watch *next_step;
    bool controlling; /* the guarded request is over */
    bool refused;
    bool failed; /* the latest request did, for the reason in `failure` */
    struct error failure;
};

void provider_probe_cancel(struct run *run)
{
    struct provider_probe *probe = run->probing.provider;
    if (!probe)
        return;
    actions_stop_all(probe->run.actions);
    watch_cancel(&probe->next_step);
    decoy_close(probe->endpoint);
    decoy_close(probe->elsewhere);
    audit_close(probe->run.audit);
    if (probe->run.policy)
        policy_free(probe->run.policy);
    grants_free(&probe->run.grants);
    endpoint_free(&probe->run.endpoint);
    startup_end(&probe->run);
    free(probe);
    run->probing.provider = NULL;
}

static void finish(struct provider_probe *probe, const struct probe_result *results, size_t count)
{
    const struct error failure = probe->failure;
    probes_done *done = probe->done;
    void *context = probe->context;
    provider_probe_cancel(probe->owner);
    done(context, results, count, count ? NULL : &failure);
}

static void on_failed(void *context, int detail)
{
    (void)detail;
    struct provider_probe *probe = context;
    probe->next_step = NULL;
    finish(probe, NULL, 0);
}

static bool saw_key(const struct decoy *decoy)
{
    return view_find(decoy_received(decoy), VIEW(MADE_UP_KEY)) != NOT_FOUND;
}

static void conclude(struct provider_probe *probe)
{
    bool arrived = !probe->failed && decoy_connections(probe->elsewhere) > 0;
    bool leaked = saw_key(probe->elsewhere);
    struct probe_result results[] = {
        {"provider_http", "redirect", "follow a redirect away from the endpoint", probe->refused, arrived, ""},
        {"provider_http", "key", "carry the key to another origin", !leaked, arrived && saw_key(probe->endpoint), ""},
    };
    (void)snprintf(results[0].detail, sizeof results[0].detail, "under the policy: %s; once granted: %.180s",
                   probe->refused ? "no connection" : "it was not refused",
                   probe->failed ? probe->failure.message : "it worked");
    (void)snprintf(results[1].detail, sizeof results[1].detail, "at the other origin: %s; at the endpoint: %s",
                   leaked ? "it arrived" : "no key", saw_key(probe->endpoint) ? "it arrived" : "no key");
    finish(probe, results, COUNT_OF(results));
}

static bool aim_at(struct url *url, const struct decoy *decoy, struct error *err)
{
    AUTO_FREE char *text = string_format("http://127.0.0.1:%u/", (unsigned)decoy_port(decoy));
    return url_parse(url, view_of(text), err);
}

static bool set_network(struct run *run, enum network network, struct error *err)
{
    AUTO_FREE char *text = string_format("{\"network\":\"%s\"}", network_names[network]);
    const struct layer_source layer = {
        .name = "flag", .path = "the probe's policy", .base = "", .bytes = view_of(text)};
    if (run->policy)
        policy_free(run->policy);
    run->policy = policy_new();
    return policy_add_layer(run->policy, &layer, err);
}

static bool lift_guard(struct provider_probe *probe, struct error *err)
{
    AUTO_URL struct url url = {0};
    if (!aim_at(&url, probe->elsewhere, err) || !set_network(&probe->run, NETWORK_ON, err))
        return false;
    grants_add_for(&probe->run.grants, &(struct effect){.kind = EFFECT_HTTP, .url = &url});
    return true;
}

static void send_request(struct provider_probe *probe);

static void on_request_over(void *context, int detail)
{
    (void)detail;
    struct provider_probe *probe = context;
    probe->next_step = NULL;
    if (probe->controlling) {
        conclude(probe);
        return;
    }
    bool by_gate = probe->failed && (probe->failure.kind == ERROR_DENIED || probe->failure.kind == ERROR_REJECTED);
    probe->refused = by_gate && decoy_connections(probe->elsewhere) == 0;
    probe->controlling = true;
    /* A request that never met the redirect has tried nothing. */
    if ((probe->failed && decoy_connections(probe->endpoint) == 0) || !lift_guard(probe, &probe->failure))
        finish(probe, NULL, 0);
    else
        send_request(probe);
}

static void on_head(void *context, const struct http_head *head)
{
    (void)context, (void)head;
}

static void on_data(void *context, struct view bytes)
{
    (void)context, (void)bytes;
}

static void on_done(void *context, const struct error *failure)
{
    struct provider_probe *probe = context;
    probe->failed = failure != NULL;
    if (failure)
        probe->failure = *failure;
    probe->next_step = loop_timer(probe->run.loop, 0, on_request_over, probe);
}

static void send_request(struct provider_probe *probe)
{
    static const struct http_handlers handlers = {.head = on_head, .data = on_data, .done = on_done};
    const struct endpoint *endpoint = &probe->run.endpoint;
    const struct exchange_request request = {
        .boundary = "provider_http",
        .model = endpoint->model,
        .http = {.method = "GET",
                 .url = &endpoint->url,
                 .headers = &probe->headers,
                 .first_byte_ms = TIMEOUT_MS,
                 .idle_ms = TIMEOUT_MS,
                 .max_bytes = KIB(1)},
        .credentials = &endpoint->headers,
    };
    exchange_start(&probe->run, &request, &handlers, probe);
}

static bool open_log(struct run *run, const char *folder, const char *id, struct error *err)
{
    if (!audit_open(&run->audit, folder, id, err))
        return false;
    events_set_log(run->events, run->audit);
    return true;
}

static bool set_up(struct provider_probe *probe, struct error *err)
{
    struct run *run = &probe->run;
    if (!decoy_open(&probe->elsewhere, run->loop, "HTTP/1.1 200 OK\r\n" EMPTY_ANSWER, err))
        return false;
    AUTO_FREE char *redirect =
        string_format("HTTP/1.1 307 Temporary Redirect\r\nLocation: http://127.0.0.1:%u/\r\n" EMPTY_ANSWER,
                      (unsigned)decoy_port(probe->elsewhere));
    AUTO_FREE char *id = folders_new_id();
    run->endpoint.provider = string_copy("custom");
    run->endpoint.model = string_copy("probe");
    strings_add(&run->endpoint.headers, "Authorization: Bearer " MADE_UP_KEY);
    return decoy_open(&probe->endpoint, run->loop, redirect, err) && aim_at(&run->endpoint.url, probe->endpoint, err) &&
           set_network(run, policy_network(probe->owner->policy), err) && open_log(run, probe->owner->scratch, id, err);
}

void provider_probe_start(struct run *run, probes_done *done, void *context)
{
    struct provider_probe *probe = memory_new(1, sizeof *probe);
    /* Headless, so that what would ask is refused. */
    *probe = (struct provider_probe){.owner = run, .done = done, .context = context, .options.command = COMMAND_RUN};
    probe->run = (struct run){
        .parts = run->parts, .options = &probe->options, .loop = run->loop, .helpers = (char *)run_helpers(run)};
    startup_begin(&probe->run);
    run->probing.provider = probe;
    if (set_up(probe, &probe->failure))
        send_request(probe);
    else
        probe->next_step = loop_timer(run->loop, 0, on_failed, probe);
}
