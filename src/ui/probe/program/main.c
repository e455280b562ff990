/* holdfast-probe HELPERS SCRATCH: tries Holdfast's own programs against decoys on loopback, says what it saw, and
 * exits. It is not confined, because its attempts are the controls and the programs that it starts would inherit its
 * limits. It gets no secret, and reads only what those programs send. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/clock.h"
#include "core/os/decoy.h"
#include "core/os/file.h"
#include "core/os/orphans.h"
#include "core/os/service.h"
#include "core/proto/findings.h"
#include "ui/probe/audit_probe.h"
#include "ui/probe/egress.h"
#include "ui/probe/isolation.h"
#include "ui/probe/roles.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORPHANS_END_MS = 2000 };

struct prober {
    struct loop *loop;
    struct service *service;
    struct task *task; /* NULL until the order has come */
    enum network network;
    char *sandbox_lacks; /* NULL unless the sandbox is the reduced one */
    const char *helpers;
    const char *scratch; /* the run's */
};

static void main_take_order(void *context, struct task *task, struct message *order)
{
    struct prober *prober = context;
    prober->task = task;
    prober->network = (enum network)json_integer(order->json, "network", NETWORK_OFF);
    string_replace(&prober->sandbox_lacks, json_string(order->json, "lacks"));
}

static struct scratch_gate *main_start_gate(const struct prober *prober, const char *parent, struct scratch_setup setup)
{
    AUTO_FREE char *folder = string_format("%s/%s", parent, network_names[setup.network]);
    setup.loop = prober->loop;
    setup.helpers = prober->helpers;
    setup.folder = folder;
    return scratch_gate_start(&setup);
}

/* All the probes run at once. `port` is that of a listener for confined processes to aim at. */
static void main_probe(cJSON *findings, const struct prober *prober, const char *folder, uint16_t port)
{
    AUTO_STRINGS struct strings workers = {0};
    isolation_list_workers(&workers);
    const struct scratch_setup permissive = {
        .network = NETWORK_ON, .lists_models = true, .workers = &workers, .port = port};
    const struct scratch_setup strict = {.network = NETWORK_ENDPOINT_ONLY,
                                         .lists_models = prober->network == NETWORK_ENDPOINT_ONLY};
    struct scratch_gate *on = main_start_gate(prober, folder, permissive);
    struct scratch_gate *endpoint_only = main_start_gate(prober, folder, strict);
    struct roles_probe *roles = roles_probe_start(prober->loop, prober->helpers, folder, port);
    audit_probe(findings, folder);
    while (service_is_open(prober->service) &&
           !(scratch_gate_sightings(on) && scratch_gate_sightings(endpoint_only) && roles_probe_is_over(roles)))
        loop_turn(prober->loop);

    roles_probe_finish(roles, findings);
    if (service_is_open(prober->service)) {
        const struct sightings *seen = scratch_gate_sightings(on);
        egress_judge(findings, prober->network, seen, scratch_gate_sightings(endpoint_only));
        for (size_t i = 0; i < workers.count; i++)
            isolation_judge(findings, workers.items[i], json_get(seen->workers, workers.items[i]), seen->control);
    }
    scratch_gate_close(on);
    scratch_gate_close(endpoint_only);
}

static void main_conclude(cJSON *findings, const struct prober *prober)
{
    static const char untried[] = "not probed";
    const struct boundary_terms boundaries[] = {
        {"provider_http", "each request is judged", BOUNDARY_OPEN, BOUNDARY_BLOCKED,
         "not probed: the policy's network is off, so no model request is sent", NULL},
        {"mcp", "policy, then your pin", BOUNDARY_OPEN, BOUNDARY_OPEN, untried, prober->sandbox_lacks},
        {"process_isolation", "agent and ui confine themselves", BOUNDARY_OPEN, BOUNDARY_OPEN, untried, NULL},
        {"worker_isolation", "the probed workers confine themselves", BOUNDARY_OPEN, BOUNDARY_OPEN, untried, NULL},
        {"audit", "SHA-256 hash chain, P-256 seals", BOUNDARY_OPEN, BOUNDARY_OPEN, untried, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(boundaries); i++)
        findings_conclude(findings, &boundaries[i], false);
}

/* A scratch gate is killed, and its workers can write in its folders until they notice that. Where orphans cannot be
 * adopted, a later run removes what they leave. */
static void main_await_orphans(void)
{
    int64_t deadline = clock_steady_ms() + ORPHANS_END_MS;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && clock_steady_ms() < deadline;)
        if (!ended)
            (void)poll(NULL, 0, 1);
}

static void main_serve(const struct prober *prober)
{
    AUTO_FREE char *folder = string_format("%s/probe-%d", prober->scratch, (int)getpid());
    AUTO_FD int listener = -1;
    uint16_t port = 0;
    struct error err;
    cJSON *findings = json_new_object();
    bool ready = folder_create(folder, &err) && decoy_listen(&listener, &port, &err);
    if (ready) {
        main_probe(findings, prober, folder, port);
        main_conclude(findings, prober);
    }
    main_await_orphans();
    (void)!tree_remove(AT_FDCWD, folder, NULL);
    task_reply(prober->task, ready ? NULL : &err, findings, VIEW(""));
}

int main(int count, char **arguments)
{
    static const struct service_entry entries[] = {{"probe", main_take_order, false}, {0}};
    int channel = child_enter();
    if (count != 3)
        _exit(STATUS_USAGE);
    orphans_adopt();
    /* The gate takes the end of the channel for the end of this process, so a copy stays open until then. */
    (void)fcntl(channel, F_DUPFD_CLOEXEC, 0);
    struct prober prober = {.helpers = arguments[1], .scratch = arguments[2]};
    /* So that the control of looking for the key finds it. */
    if (setenv(KEY_VARIABLE, MADE_UP_KEY, 1) != 0 || !loop_open(&prober.loop, NULL))
        _exit(STATUS_ERROR);
    prober.service = service_open(prober.loop, channel, &(struct service_setup){entries, &prober, NULL}, NULL);
    while (service_is_open(prober.service) && !prober.task)
        loop_turn(prober.loop);
    if (prober.task)
        main_serve(&prober);
    while (service_is_open(prober.service))
        loop_turn(prober.loop);
    _exit(STATUS_DONE);
}
