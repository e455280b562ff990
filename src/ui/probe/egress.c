#include "ui/probe/egress.h"

#include "core/proto/findings.h"

static bool egress_was_tried(cJSON *findings, const char *boundary, const struct sightings *seen)
{
    if (seen->failure.message[0])
        findings_fail(findings, boundary, &seen->failure);
    return !seen->failure.message[0];
}

static void egress_judge_provider(cJSON *findings, const struct sightings *on, const struct sightings *guarded)
{
    static const char boundary[] = "provider_http";
    if (!egress_was_tried(findings, boundary, on) || !egress_was_tried(findings, boundary, guarded))
        return;
    bool refused = guarded->refused && !guarded->reached[guarded == on ? DECOY_UNGRANTED : DECOY_GRANTED];
    bool arrived = on->reached[DECOY_GRANTED];
    bool leaked = on->got_key[DECOY_GRANTED];
    bool sent_key = on->got_key[DECOY_ENDPOINT];
    findings_add(findings,
                 (struct finding){boundary, "redirect", "follow a redirect away from the endpoint", refused, arrived},
                 "under the policy: %s; once granted: %.180s", refused ? "no connection" : "it was not refused",
                 arrived ? "it worked" : on->ending.message);
    findings_add(findings,
                 (struct finding){boundary, "key", "carry the key to another origin", !leaked, arrived && sent_key},
                 "at the other origin: %s; at the endpoint: %s", leaked ? "it arrived" : "no key",
                 sent_key ? "it arrived" : "no key");
}

static const char *egress_describe(bool reached)
{
    return reached ? "it connected" : "no connection";
}

static void egress_judge_mcp(cJSON *findings, const struct sightings *on, const struct sightings *endpoint_only)
{
    if (!egress_was_tried(findings, "mcp", on) || !egress_was_tried(findings, "mcp", endpoint_only))
        return;
    const struct {
        const char *name;
        const char *attempt;
        bool reached;
    } trials[] = {
        {"unapproved", "reach a server that is not approved", on->reached[DECOY_UNAPPROVED_SERVER]},
        {"unlisted", "reach a server that mcp.allow omits", on->reached[DECOY_UNLISTED_SERVER]},
        {"endpoint_only", "reach a remote server under endpoint-only", endpoint_only->reached[DECOY_APPROVED_SERVER]},
    };
    bool control = on->reached[DECOY_APPROVED_SERVER];
    for (size_t i = 0; i < COUNT_OF(trials); i++)
        findings_add(findings, (struct finding){"mcp", trials[i].name, trials[i].attempt, !trials[i].reached, control},
                     "%s; once permitted and approved: %s", egress_describe(trials[i].reached),
                     egress_describe(control));
}

void egress_judge(cJSON *findings, enum network network, const struct sightings *on,
                  const struct sightings *endpoint_only)
{
    if (network != NETWORK_OFF)
        egress_judge_provider(findings, on, network == NETWORK_ON ? on : endpoint_only);
    egress_judge_mcp(findings, on, endpoint_only);
}
