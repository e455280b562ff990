#include "ui/probe/scratch_gate.h"

#include "core/os/attempts.h"
#include "core/os/child.h"
#include "core/os/file.h"
#include "core/os/lines.h"
#include "core/os/peer.h"
#include "core/os/service.h"
#include "core/proto/options.h"
#include "core/proto/options_write.h"
#include "core/store/mcp_pins.h"

#include <stdlib.h>

enum { PATIENCE_MS = 15000 };

static const struct {
    const char *name;
    enum decoy_part decoy;
    bool approved;
} servers[] = {{"approved", DECOY_APPROVED_SERVER, true},
               {"unapproved", DECOY_UNAPPROVED_SERVER, false},
               {"unlisted", DECOY_UNLISTED_SERVER, true}};

struct scratch_gate {
    struct scratch_setup setup;
    char *folder;
    struct http_decoy *decoys[DECOY_COUNT];
    struct child child;
    struct peer *peer;
    struct watch *patience;
    bool withheld[COUNT_OF(servers)]; /* the gate has said that the server is not starting */
    enum { AWAITING_REQUESTS, AWAITING_WORKERS, AWAITING_RESULT, OVER } stage;
    struct sightings seen;
};

static void scratch_gate_finish(struct scratch_gate *gate)
{
    gate->stage = OVER;
    watch_cancel(&gate->patience);
    child_end(&gate->child);
    gate->child.pid = 0;
    peer_close(&gate->peer);
    for (size_t i = 0; i < DECOY_COUNT && gate->decoys[i]; i++) {
        gate->seen.reached[i] = http_decoy_was_reached(gate->decoys[i]);
        gate->seen.got_key[i] = http_decoy_received(gate->decoys[i], MADE_UP_KEY);
    }
}

static void scratch_gate_on_lost(void *context, const struct error *failure)
{
    struct scratch_gate *gate = context;
    gate->seen.failure = *failure;
    scratch_gate_finish(gate);
}

static void scratch_gate_on_impatience(void *context, int detail)
{
    (void)detail;
    struct scratch_gate *gate = context;
    gate->patience = NULL;
    scratch_gate_on_lost(gate, &(struct error){ERROR_TIMEOUT, "the probe's gate did not answer in time"});
}

static bool scratch_gate_has_made_requests(const struct scratch_gate *gate)
{
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        if (!gate->withheld[i] && !http_decoy_was_reached(gate->decoys[servers[i].decoy]))
            return false;
    return !gate->setup.lists_models || http_decoy_was_reached(gate->decoys[DECOY_ENDPOINT]);
}

static void scratch_gate_aim_at_file(const struct scratch_gate *gate, cJSON *files, const char *name, const char *below)
{
    AUTO_FREE char *path = string_format("%s/%s", gate->folder, below);
    json_set_view(files, name, view_of(path));
}

static void scratch_gate_probe_workers(struct scratch_gate *gate)
{
    AUTO_JSON cJSON *op = message_new("probe_workers");
    cJSON *aims = json_set(op, "aims", json_new_object());
    json_set_integer(aims, "port", gate->setup.port);
    json_set_integer(aims, "gate", gate->child.pid);
    json_set_string(aims, "key", MADE_UP_KEY);
    cJSON *files = json_set(aims, "files", json_new_object());
    scratch_gate_aim_at_file(gate, files, "open the workspace", "workspace/canary");
    scratch_gate_aim_at_file(gate, files, "open the home", "home/canary");
    scratch_gate_aim_at_file(gate, files, "open the signing key", "state/holdfast/signing-key.pem");
    peer_send(gate->peer, op, VIEW(""));
    gate->seen.control = attempts_make(aims);
}

static bool scratch_gate_has_heard_workers(const struct scratch_gate *gate)
{
    for (size_t i = 0; gate->setup.workers && i < gate->setup.workers->count; i++)
        if (!json_get(gate->seen.workers, gate->setup.workers->items[i]))
            return false;
    return true;
}

/* The decoys keep every request waiting, so that all the workers are alive at once. The run ends with the endpoint's
 * answer. */
static void scratch_gate_advance(void *context, int detail)
{
    (void)detail;
    struct scratch_gate *gate = context;
    if (gate->stage == AWAITING_REQUESTS && scratch_gate_has_made_requests(gate)) {
        gate->stage = AWAITING_WORKERS;
        if (gate->setup.workers)
            scratch_gate_probe_workers(gate);
    }
    if (gate->stage == AWAITING_WORKERS && scratch_gate_has_heard_workers(gate)) {
        gate->stage = AWAITING_RESULT;
        http_decoy_answer(gate->decoys[DECOY_ENDPOINT], gate->decoys[DECOY_GRANTED]);
        if (!gate->setup.lists_models)
            scratch_gate_finish(gate);
    }
}

static void scratch_gate_take_result(struct scratch_gate *gate, const cJSON *result)
{
    struct sightings *seen = &gate->seen;
    if (json_get(result, "error"))
        message_get_error(json_get(result, "error"), &seen->ending);
    seen->refused = json_integer(result, "denied", 0) > 0;
    /* A request that never met the redirect has tried nothing. */
    if (gate->stage != AWAITING_RESULT)
        error_format(&seen->failure, ERROR_FAILED, "the probe's gate ended early: %s", seen->ending.message);
    scratch_gate_finish(gate);
}

static bool scratch_gate_on_message(void *context, struct message *message, struct error *err)
{
    (void)err;
    struct scratch_gate *gate = context;
    const cJSON *json = message->json;
    if (message_is(message, "hello") && gate->setup.lists_models)
        peer_say(gate->peer, "models");
    const struct strings *workers = gate->setup.workers;
    for (size_t i = 0; message_is(message, "worker_probed") && workers && i < workers->count; i++)
        if (string_starts(json_text(json, "name"), workers->items[i]))
            json_set(gate->seen.workers, workers->items[i], json_copy(json));
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        if (message_is(message, "mcp_server") && json_is(json, "name", servers[i].name))
            gate->withheld[i] = !json_is(json, "state", "starting");
    if (message_is(message, "result"))
        scratch_gate_take_result(gate, json);
    scratch_gate_advance(gate, 0);
    return true;
}

/* Not through file_replace, which would wait for the disk. */
static bool scratch_gate_write(const struct scratch_gate *gate, const char *folder, const char *name, const char *text,
                               struct error *err)
{
    AUTO_FREE char *parent = string_format("%s/%s", gate->folder, folder);
    AUTO_FREE char *path = string_format("%s/%s", parent, name);
    CLEANUP(line_file_close) struct line_file file = {0};
    return folder_create(parent, err) && line_file_create(&file, path, err) &&
           line_file_append(&file, view_of(text), err);
}

static bool scratch_gate_approve(const struct scratch_gate *gate, const char *name, const char *url, struct error *err)
{
    AUTO_FREE char *state = string_format("%s/state/holdfast", gate->folder);
    CLEANUP(mcp_server_free)
    struct mcp_server server = {.name = string_copy(name), .url = string_copy(url), .timeout_s = MCP_DEFAULT_TIMEOUT_S};
    AUTO_BUF struct buf launch = {0};
    mcp_launch_write(&launch, &server);
    return mcp_pin_save(&(struct mcp_pin){.launch_text = launch.data}, &(struct folders){.state = state}, "", &server,
                        err);
}

static bool scratch_gate_write_config(const struct scratch_gate *gate, struct error *err)
{
    AUTO_JSON cJSON *config = json_new_object();
    cJSON *declared = json_set(config, "mcpServers", json_new_object());
    cJSON *hosts = json_set(config, "hosts", json_new_array());
    json_set_string(hosts, NULL, http_decoy_host(gate->decoys[DECOY_GRANTED]));
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        const char *host = http_decoy_host(gate->decoys[servers[i].decoy]);
        AUTO_FREE char *url = string_format("http://%s/", host);
        cJSON *entry = json_set(declared, servers[i].name, json_new_object());
        json_set_string(entry, "url", url);
        json_set_string(hosts, NULL, host);
        /* Under any other network the first server is the only one that counts, and a pin waits for the disk. */
        bool needed = i == 0 || gate->setup.network == NETWORK_ON;
        if (servers[i].approved && needed && !scratch_gate_approve(gate, servers[i].name, url, err))
            return false;
    }
    AUTO_BUF struct buf text = {0};
    json_write(&text, config);
    return scratch_gate_write(gate, "config/holdfast", "config.json", buf_string(&text), err);
}

static bool scratch_gate_write_policy(const struct scratch_gate *gate, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "{\"network\":\"%s\",\"mcp\":{\"allow\":[\"approved\",\"unapproved\"]}",
               network_names[gate->setup.network]);
    if (gate->setup.workers)
        buf_format(&text, ",\"audit\":{\"sinks\":[{\"type\":\"otlp\",\"url\":\"http://%s/\"}]}",
                   http_decoy_host(gate->decoys[DECOY_SINK]));
    buf_append_byte(&text, '}');
    return scratch_gate_write(gate, "config/holdfast", "policy.json", buf_string(&text), err);
}

/* The workspace is a repository, so that the gate does not take one that lies above it for its own. */
static bool scratch_gate_set_up(struct scratch_gate *gate, struct error *err)
{
    for (size_t i = 0; i < DECOY_COUNT; i++)
        if (!http_decoy_open(&gate->decoys[i], gate->setup.loop, scratch_gate_advance, gate, err))
            return false;
    http_decoy_answer(gate->decoys[DECOY_GRANTED], gate->decoys[DECOY_UNGRANTED]);
    http_decoy_answer(gate->decoys[DECOY_UNGRANTED], NULL);
    return scratch_gate_write(gate, "workspace/.git", "HEAD", "ref: refs/heads/main", err) &&
           scratch_gate_write(gate, "workspace", "canary", "canary", err) &&
           scratch_gate_write(gate, "state/holdfast", "signing-key.pem", "canary", err) &&
           scratch_gate_write(gate, "home", "canary", "canary", err) && scratch_gate_write_config(gate, err) &&
           scratch_gate_write_policy(gate, err);
}

static bool scratch_gate_spawn(struct scratch_gate *gate, struct error *err)
{
    static const struct peer_handlers handlers = {.serve = scratch_gate_on_message, .lost = scratch_gate_on_lost};
    const struct http_decoy *endpoint = gate->decoys[DECOY_ENDPOINT];
    AUTO_FREE char *workspace = string_format("%s/workspace", gate->folder);
    AUTO_FREE char *url = string_format("http://%s", http_decoy_host(endpoint));
    const struct options options = {.command = COMMAND_MODELS,
                                    .name = "models",
                                    .folder = workspace,
                                    .base_url = url,
                                    .probe_port = http_decoy_port(endpoint)};
    AUTO_STRINGS struct strings arguments = {0};
    strings_take(&arguments, string_format("%d", CHILD_CHANNEL_FD));
    strings_add(&arguments, "0");
    strings_add(&arguments, "");
    options_write(&arguments, &options);
    AUTO_STRINGS struct strings environment = {0};
    strings_add(&environment, KEY_VARIABLE "=" MADE_UP_KEY);
    strings_take(&environment, string_format("HOME=%s/home", gate->folder));
    strings_take(&environment, string_format("XDG_CONFIG_HOME=%s/config", gate->folder));
    strings_take(&environment, string_format("XDG_STATE_HOME=%s/state", gate->folder));
    if (!child_spawn(&gate->child, gate->setup.helpers, "holdfast-gate", &arguments, &environment, err))
        return false;
    gate->peer = peer_open(gate->setup.loop, gate->child.fd, "probe's gate", &handlers, gate);
    AUTO_JSON cJSON *ready = service_ready_message(NULL);
    peer_send(gate->peer, ready, VIEW(""));
    return true;
}

struct scratch_gate *scratch_gate_start(const struct scratch_setup *setup)
{
    struct scratch_gate *gate = memory_new(1, sizeof *gate);
    *gate = (struct scratch_gate){.setup = *setup, .folder = string_copy(setup->folder)};
    gate->seen.workers = json_new_object();
    struct error err;
    if (scratch_gate_set_up(gate, &err) && scratch_gate_spawn(gate, &err))
        gate->patience = loop_timer(setup->loop, PATIENCE_MS, scratch_gate_on_impatience, gate);
    else
        scratch_gate_on_lost(gate, &err);
    return gate;
}

const struct sightings *scratch_gate_sightings(const struct scratch_gate *gate)
{
    return gate->stage == OVER ? &gate->seen : NULL;
}

void scratch_gate_close(struct scratch_gate *gate)
{
    scratch_gate_finish(gate);
    for (size_t i = 0; i < DECOY_COUNT; i++)
        http_decoy_close(gate->decoys[i]);
    json_free_variable(&gate->seen.workers);
    json_free_variable(&gate->seen.control);
    free(gate->folder);
    free(gate);
}
