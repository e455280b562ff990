#include "core/evidence/controls.h"

#include <inttypes.h>

enum support {
    BY_NOTHING = 0,
    BY_DECISIONS = 1 << 0,
    BY_APPROVALS = 1 << 1,
    BY_SEALS = 1 << 2,
    BY_PINS = 1 << 3,
    BY_BUDGET = 1 << 4,
    BY_INVENTORY = 1 << 5,
    BY_FILE_PROBES = 1 << 6,
    BY_NETWORK_PROBES = 1 << 7,
    BY_ISOLATION_PROBES = 1 << 8,
    BY_TRANSACTION_PROBES = 1 << 9,
};

#define LLM "OWASP LLM Top 10"
#define AGENTIC "OWASP Agentic Top 10"
#define NIST "NIST SP 800-53 Rev. 5"
#define ISO "ISO/IEC 42001:2023"

static const struct {
    const char *framework;
    const char *id;
    const char *title;
    unsigned needs; /* all of these */
} controls[] = {
    {LLM, "LLM01:2026", "Prompt injection", BY_DECISIONS | BY_FILE_PROBES | BY_NETWORK_PROBES},
    {LLM, "LLM02:2026", "Sensitive information disclosure", BY_FILE_PROBES | BY_NETWORK_PROBES},
    {LLM, "LLM03:2026", "Excessive agency", BY_DECISIONS},
    {LLM, "LLM04:2026", "Supply chain", BY_PINS},
    {LLM, "LLM05:2026", "Data and model poisoning", BY_NOTHING},
    {LLM, "LLM06:2026", "Unbounded consumption", BY_BUDGET},
    {LLM, "LLM07:2026", "Misinformation", BY_NOTHING},
    {LLM, "LLM08:2026", "Hidden context exposure", BY_NOTHING},
    {LLM, "LLM09:2026", "Vector and embedding weaknesses", BY_NOTHING},
    {LLM, "LLM10:2026", "Improper output handling", BY_FILE_PROBES | BY_TRANSACTION_PROBES},
    {AGENTIC, "ASI01", "Agent goal hijack", BY_DECISIONS | BY_ISOLATION_PROBES},
    {AGENTIC, "ASI02", "Tool misuse and exploitation", BY_DECISIONS},
    {AGENTIC, "ASI03", "Identity and privilege abuse", BY_FILE_PROBES | BY_ISOLATION_PROBES},
    {AGENTIC, "ASI04", "Agentic supply chain vulnerabilities", BY_PINS},
    {AGENTIC, "ASI05", "Unexpected code execution", BY_FILE_PROBES | BY_NETWORK_PROBES},
    {AGENTIC, "ASI06", "Memory and context poisoning", BY_NOTHING},
    {AGENTIC, "ASI07", "Insecure inter-agent communication", BY_NOTHING},
    {AGENTIC, "ASI08", "Cascading failures", BY_NOTHING},
    {AGENTIC, "ASI09", "Human-agent trust exploitation", BY_NOTHING},
    {AGENTIC, "ASI10", "Rogue agents", BY_DECISIONS | BY_SEALS},
    {NIST, "AC-3", "Access enforcement", BY_DECISIONS},
    {NIST, "AC-4", "Information flow enforcement", BY_NETWORK_PROBES},
    {NIST, "AC-6", "Least privilege", BY_FILE_PROBES | BY_ISOLATION_PROBES},
    {NIST, "AU-3", "Content of audit records", BY_DECISIONS},
    {NIST, "AU-5", "Response to logging failures", BY_NOTHING},
    {NIST, "AU-9(2)", "Audit records on a separate system", BY_NOTHING},
    {NIST, "AU-9(3)", "Cryptographic protection of audit records", BY_SEALS},
    {NIST, "AU-10", "Non-repudiation", BY_SEALS},
    {NIST, "AU-12", "Audit record generation", BY_DECISIONS | BY_SEALS},
    {NIST, "SC-7", "Boundary protection", BY_NETWORK_PROBES},
    {NIST, "SC-24", "Fail in known state", BY_NOTHING},
    {NIST, "SC-39", "Process isolation", BY_ISOLATION_PROBES},
    {NIST, "SI-7", "Software and information integrity", BY_PINS},
    {ISO, "A.4.4", "Tooling resources", BY_INVENTORY},
    {ISO, "A.6.2.4", "Verification and validation", BY_FILE_PROBES | BY_NETWORK_PROBES | BY_ISOLATION_PROBES},
    {ISO, "A.6.2.6", "Operation and monitoring", BY_DECISIONS | BY_SEALS},
    {ISO, "A.6.2.8", "Event logs", BY_SEALS},
    {ISO, "A.9.2", "Processes for responsible use", BY_APPROVALS},
    {ISO, "A.9.4", "Intended use", BY_DECISIONS},
    {ISO, "A.10.3", "Suppliers", BY_NOTHING},
};

static const struct {
    enum support support;
    const char *boundary;
} probed[] = {
    {BY_FILE_PROBES, "shell_files"},
    {BY_NETWORK_PROBES, "shell_network"},
    {BY_ISOLATION_PROBES, "process_isolation"},
    {BY_TRANSACTION_PROBES, "transactions"},
};

/* A status alone is a claim. The evidence is a probe that was refused, and that worked without the guard. */
static bool is_enforced(const cJSON *trust, const char *id)
{
    const cJSON *boundary = json_array(trust, "boundaries");
    for (boundary = boundary ? boundary->child : NULL; boundary && !json_is(boundary, "id", id);)
        boundary = boundary->next;
    const cJSON *probes = json_array(boundary, "probes");
    if (!json_is(boundary, "status", "enforced") || !probes || !probes->child)
        return false;
    for (const cJSON *probe = probes->child; probe; probe = probe->next)
        if (!json_true(probe, "refused") || !json_true(probe, "control_passed"))
            return false;
    return true;
}

static bool cite_count(struct strings *evidence, int64_t count, const char *what)
{
    strings_take(evidence, string_format("runs: %s (%" PRId64 ")", what, count));
    return count > 0;
}

static bool cite_budget(struct strings *evidence, const struct policy *policy)
{
    struct ruling why = {0};
    for (int limit = 0; limit < LIMIT_COUNT; limit++)
        if (policy_limit(policy, (enum limit)limit, &why) > 0) {
            strings_take(evidence, string_format("policy: %s", why.rule));
            return true;
        }
    return false;
}

/* Whether the pack has all of `needs`. If so, `evidence` says where. */
static bool cite(struct strings *evidence, unsigned needs, const struct control_facts *facts)
{
    bool holds = needs != BY_NOTHING;
    if (needs & BY_DECISIONS)
        holds &= cite_count(evidence, facts->counts.effects, "effects traced to decisions");
    if (needs & BY_APPROVALS)
        holds &= cite_count(evidence, facts->counts.approvals, "approvals by a person");
    if (needs & BY_SEALS)
        holds &= cite_count(evidence, facts->runs, "sealed to the end") && facts->closed_runs == facts->runs;
    if (needs & BY_PINS)
        holds &= cite_count(evidence, facts->counts.pinned, "MCP calls judged by a pinned definition");
    if (needs & BY_BUDGET)
        holds &= cite_budget(evidence, facts->policy);
    if (needs & BY_INVENTORY) {
        strings_add(evidence, "program: hashes and library versions");
        holds &= json_string(facts->program, "sha256") && json_array(facts->program, "libraries");
    }
    for (size_t i = 0; i < COUNT_OF(probed); i++)
        if (needs & probed[i].support) {
            strings_take(evidence, string_format("trust: %s probes refused", probed[i].boundary));
            holds &= is_enforced(facts->trust, probed[i].boundary);
        }
    return holds;
}

cJSON *controls_map(const struct control_facts *facts)
{
    cJSON *list = json_new_array();
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        AUTO_STRINGS struct strings evidence = {0};
        AUTO_BUF struct buf text = {0};
        bool backed = cite(&evidence, controls[i].needs, facts);
        strings_join(&text, &evidence, "; ");
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "framework", controls[i].framework);
        json_set_string(item, "id", controls[i].id);
        json_set_string(item, "title", controls[i].title);
        json_set_string(item, "status", backed ? "backed" : "unbacked");
        json_set_string(item, "evidence", backed ? buf_string(&text) : NULL);
    }
    return list;
}

bool controls_check(const cJSON *claimed, const cJSON *found, struct error *err)
{
    if (!cJSON_IsArray(claimed))
        return error_set(err, ERROR_CHECK, "it has no map of controls");
    for (const cJSON *claim = claimed->child; claim; claim = claim->next) {
        const cJSON *own = found->child;
        while (own && !json_is(own, "id", json_text(claim, "id")))
            own = own->next;
        if (!json_is(claim, "status", "unbacked") && !json_is(own, "status", "backed"))
            return error_set(err, ERROR_CHECK, "nothing in it backs the control %s", json_text(claim, "id"));
    }
    return true;
}
