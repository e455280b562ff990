#include "ui/evidence/controls.h"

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

static const enum support guard_supports[GUARD_COUNT] = {
    [GUARD_FILES] = BY_FILE_PROBES,
    [GUARD_NETWORK] = BY_NETWORK_PROBES,
    [GUARD_TRANSACTIONS] = BY_TRANSACTION_PROBES,
    [GUARD_ISOLATION] = BY_ISOLATION_PROBES,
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

bool controls_find_budget(const struct policy *policy, bool headless)
{
    for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        bool applies = headless || (limit != LIMIT_ITERATIONS && limit != LIMIT_WALL_MINUTES);
        if (applies && policy_limit(policy, (enum limit)limit, NULL) > 0)
            return true;
    }
    return false;
}

static bool has_inventory(const cJSON *program)
{
    return json_string(program, "sha256") && json_array(program, "libraries");
}

/* One command without a guard is enough for the pack to show that the guard was not upheld. */
static bool guarded_all_commands(const struct conditions *conditions, enum guard guard)
{
    return conditions->commands > 0 && conditions->unguarded[guard] == 0;
}

/* The supports that the runs give. */
static unsigned find_supports(const struct control_facts *facts)
{
    const struct conditions *conditions = &facts->conditions;
    bool made_by_program = facts->runs > 0 && facts->runs_of_other_versions == 0;
    const struct {
        enum support support;
        bool given;
    } supports[] = {
        {BY_DECISIONS, facts->counts.effects > 0},
        {BY_APPROVALS, facts->counts.approvals > 0},
        {BY_SEALS, facts->runs > 0 && facts->closed_runs == facts->runs},
        {BY_PINS, facts->counts.pinned > 0},
        {BY_BUDGET, facts->model_runs > 0 && facts->budgeted_runs == facts->model_runs},
        {BY_INVENTORY, made_by_program && has_inventory(facts->program)},
        {BY_FILE_PROBES, guarded_all_commands(conditions, GUARD_FILES)},
        {BY_NETWORK_PROBES, guarded_all_commands(conditions, GUARD_NETWORK)},
        {BY_TRANSACTION_PROBES,
         guarded_all_commands(conditions, GUARD_TRANSACTIONS) && conditions->overlaid > 0 && conditions->direct == 0},
        /* A headless run does not probe its agent, but no setting changes how that confines itself. */
        {BY_ISOLATION_PROBES, facts->model_runs > 0 && made_by_program && !conditions->failed[GUARD_ISOLATION] &&
                                  is_enforced(facts->trust, guard_boundaries[GUARD_ISOLATION])},
    };
    unsigned given = BY_NOTHING;
    for (size_t i = 0; i < COUNT_OF(supports); i++)
        if (supports[i].given)
            given |= supports[i].support;
    return given;
}

/* What a pack of revision 1 took from the state at export, whatever its runs had. */
static unsigned find_supports_at_export(const struct control_facts *facts)
{
    unsigned given = BY_NOTHING;
    if (controls_find_budget(facts->policy, true))
        given |= BY_BUDGET;
    if (has_inventory(facts->program))
        given |= BY_INVENTORY;
    for (size_t guard = 0; guard < GUARD_COUNT; guard++)
        if (is_enforced(facts->trust, guard_boundaries[guard]))
            given |= guard_supports[guard];
    return given;
}

static bool is_backed(unsigned needs, unsigned given)
{
    return needs != BY_NOTHING && (needs & ~given) == 0;
}

static void cite_count(struct strings *evidence, int64_t count, const char *what)
{
    strings_take(evidence, string_format("runs: %s (%" PRId64 ")", what, count));
}

static void cite_guard(struct strings *evidence, const struct control_facts *facts, enum guard guard)
{
    const struct conditions *conditions = &facts->conditions;
    AUTO_BUF struct buf text = {0};
    if (guard == GUARD_ISOLATION)
        buf_format(&text, "runs: with an agent (%" PRId64 "), of the version whose %s probes were refused at export",
                   facts->model_runs, guard_boundaries[guard]);
    else
        buf_format(&text, "runs: commands after %s probes were refused (%" PRId64 ")", guard_boundaries[guard],
                   guard == GUARD_TRANSACTIONS ? conditions->overlaid : conditions->commands);
    if (conditions->opened[guard].count > 0)
        buf_append_string(&text, ", except as opened by ");
    strings_join(&text, &conditions->opened[guard], ", ");
    if (conditions->openings_unknown)
        buf_append_string(&text, ", with openings that an earlier version did not record");
    strings_take(evidence, buf_take(&text));
}

static void controls_cite(struct strings *evidence, unsigned needs, const struct control_facts *facts)
{
    if (needs & BY_DECISIONS)
        cite_count(evidence, facts->counts.effects, "effects traced to decisions");
    if ((needs & BY_DECISIONS) && facts->counts.direct > 0)
        cite_count(evidence, facts->counts.direct, "direct changes that were not judged one by one");
    if (needs & BY_APPROVALS)
        cite_count(evidence, facts->counts.approvals, "requests approved on the screen or by a watcher");
    if (needs & BY_SEALS)
        cite_count(evidence, facts->runs, "sealed to the end");
    if (needs & BY_PINS)
        cite_count(evidence, facts->counts.pinned, "MCP calls judged by a pinned definition");
    if (needs & BY_BUDGET)
        cite_count(evidence, facts->budgeted_runs, "under a budget of their own policy");
    if (needs & BY_INVENTORY)
        strings_add(evidence, "program: hashes and library versions, of the version that made the runs");
    for (size_t guard = 0; guard < GUARD_COUNT; guard++)
        if (needs & guard_supports[guard])
            cite_guard(evidence, facts, (enum guard)guard);
}

cJSON *controls_map(const struct control_facts *facts)
{
    unsigned given = find_supports(facts);
    cJSON *list = json_new_array();
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        AUTO_STRINGS struct strings evidence = {0};
        AUTO_BUF struct buf text = {0};
        bool backed = is_backed(controls[i].needs, given);
        controls_cite(&evidence, controls[i].needs, facts);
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

static unsigned needs_of(const char *id)
{
    for (size_t i = 0; i < COUNT_OF(controls); i++)
        if (string_equal(controls[i].id, id))
            return controls[i].needs;
    return BY_NOTHING;
}

bool controls_check(const cJSON *claimed, const struct control_facts *facts, int64_t revision, int64_t *overclaimed,
                    struct error *err)
{
    unsigned given = find_supports(facts);
    unsigned excused = revision == 1 ? given | find_supports_at_export(facts) : given;
    const cJSON *claim;
    cJSON_ArrayForEach(claim, claimed) {
        unsigned needs = needs_of(json_text(claim, "id"));
        if (json_is(claim, "status", "unbacked") || is_backed(needs, given))
            continue;
        if (!is_backed(needs, excused))
            return error_set(err, ERROR_CHECK, "nothing in it backs the control %s", json_text(claim, "id"));
        ++*overclaimed;
    }
    return true;
}
