/* A real holdfast-gate that is started for a probe, with a home, a workspace, a policy and a key that are all made up.
 * Its model endpoint, MCP servers and audit sink are decoys, and this process is its client. It lists the endpoint's
 * models, starts the servers, and has each of its workers make the attempts of core/os/attempts.h. */
#pragma once

#include "core/base/json.h"
#include "core/proto/names.h"
#include "ui/probe/http_decoy.h"

#define MADE_UP_KEY "holdfast-probe-key"
#define KEY_VARIABLE "HOLDFAST_API_KEY"

/* The endpoint redirects to a host that is granted, and that to one which is not. */
enum decoy_part {
    DECOY_ENDPOINT,
    DECOY_GRANTED,
    DECOY_UNGRANTED,
    DECOY_APPROVED_SERVER,
    DECOY_UNAPPROVED_SERVER,
    DECOY_UNLISTED_SERVER, /* approved, but the policy's mcp.allow omits it */
    DECOY_SINK,
    DECOY_COUNT
};

struct scratch_setup {
    struct loop *loop;
    const char *helpers;
    const char *folder; /* does not exist yet */
    enum network network;
    bool lists_models; /* otherwise it only starts the servers */
    /* Unless NULL, the workers that are waited for and probed, by the start of their command lines, and the `port` for
     * them to aim at. */
    const struct strings *workers;
    uint16_t port;
};

/* What was seen of one gate. */
struct sightings {
    struct error failure; /* its message is empty unless the gate could not be tried */
    bool reached[DECOY_COUNT];
    bool got_key[DECOY_COUNT];
    bool refused;        /* the gate itself ended the request */
    struct error ending; /* of the run */
    cJSON *workers;      /* under each worker's name, which of its attempts worked */
    cJSON *control;      /* the same for this process, which is not confined */
};

struct scratch_gate;

NEVER_NULL struct scratch_gate *scratch_gate_start(const struct scratch_setup *setup);
/* NULL until there is no more to see. */
const struct sightings *scratch_gate_sightings(const struct scratch_gate *gate);
/* Ends the process, if it still runs. What it wrote in its folder stays. */
void scratch_gate_close(struct scratch_gate *gate);
