/* The checks on what a pack holds. pack.h has the contract. */
#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/decide/policy/sink.h"
#include "core/store/policy/parse.h"
#include "core/store/policy/sinks.h"
#include "ui/evidence/account.h"
#include "ui/evidence/chain.h"
#include "ui/evidence/controls.h"
#include "ui/evidence/kept_policy.h"
#include "ui/evidence/pack.h"

struct examination {
    const cJSON *predicate;
    const struct public_key *key;
    bool with_accounts;
    struct map seen; /* run ids */
    struct control_facts facts;
};

struct replay {
    const struct examination *examination;
    struct policy *policy;
    struct chain chain;
    struct authority authority;
    struct account account;
};

static void replay_free(struct replay *replay)
{
    policy_free(replay->policy);
    chain_free(&replay->chain);
    authority_free(&replay->authority);
    account_free(&replay->account);
}

static bool restore_policy(struct policy *policy, const cJSON *predicate, const char *hash, const cJSON *layers,
                           struct error *err)
{
    const cJSON *policies = json_array(predicate, "policies");
    const cJSON *entry = policies ? policies->child : NULL;
    while (entry && !json_is(entry, "hash", hash))
        entry = entry->next;
    return policy_archive_restore(policy, entry, layers, hash, err);
}

static bool replay_line(void *context, const struct chain *chain, struct view line, struct view type, struct error *err)
{
    struct replay *replay = context;
    AUTO_JSON cJSON *record = NULL;
    if (!json_parse_object(&record, line, err))
        return false;
    bool first = chain->records == 1;
    if (first != json_raw_is(type, "run_start"))
        return error_set(err, ERROR_CHECK, "a log has one run_start, as its first line");
    if (first && !restore_policy(replay->policy, replay->examination->predicate, json_text(record, "policy_hash"),
                                 json_array(record, "layers"), err))
        return false;
    if (first || replay->examination->with_accounts)
        account_add(&replay->account, record);
    else
        conditions_add(&replay->account.conditions, record);
    return authority_add(&replay->authority, record, err);
}

static bool replay_log(struct replay *replay, const cJSON *run, struct error *err)
{
    struct view rest = view_of(json_text(run, "log"));
    if (!view_ends(rest, "\n"))
        return error_set(err, ERROR_CHECK, "its log is missing, or does not end in a newline");
    for (struct view line; view_split(&rest, '\n', &line);)
        if (!chain_add(&replay->chain, line, err))
            return false;
    if (json_true(run, "closed") != replay->chain.finished)
        return error_set(err, ERROR_CHECK, "%s",
                         replay->chain.finished ? "it is called open, but has its final seal"
                                                : "its final seal is missing: the log was cut short");
    return json_is(run, "head", replay->chain.head.hex) ||
           error_set(err, ERROR_CHECK, "its last line does not give the stated head");
}

/* Whether they took the records is not in a log. */
static void describe_sinks(cJSON *found, const struct policy *policy)
{
    AUTO_BUF struct buf text = {0};
    const struct policy_sink *sink;
    struct ruling why;
    for (size_t i = 0; (sink = policy_sink(policy, i)); i++) {
        buf_format(&text, "%s%s%s", i > 0 ? ", " : "", sink_type_names[sink->type],
                   sink->required ? " (required)" : "");
        if (!policy_permits_sink(policy, sink, &why))
            buf_append_string(&text, " (blocked)");
    }
    json_set_string(found, "sinks", text.len ? buf_string(&text) : "none");
}

static void describe_run(cJSON *found, const struct replay *replay, const cJSON *account)
{
    const struct authority_counts *counts = &replay->authority.counts;
    json_set_string(found, "commands", json_text(account, "commands"));
    json_set_string(found, "network", json_text(account, "network"));
    describe_sinks(found, replay->policy);
    if (json_array(account, "opened"))
        json_set(found, "opened", json_copy(json_get(account, "opened")));
    json_set_string(found, "run_id", replay->chain.run_id);
    json_set_string(found, "workspace", json_text(account, "workspace"));
    json_set_string(found, "policy_hash", json_text(account, "policy_hash"));
    json_set_integer(found, "records", (int64_t)replay->chain.records);
    json_set_integer(found, "seals", (int64_t)replay->chain.seals);
    json_set_integer(found, "unsealed", (int64_t)(replay->chain.records - replay->chain.sealed));
    json_set_bool(found, "closed", replay->chain.finished);
    json_set_integer(found, "effects", counts->effects);
    json_set_integer(found, "verdicts", counts->verdicts);
    json_set_integer(found, "direct", counts->direct);
    json_set_integer(found, "recovered", counts->recovered);
    if (replay->examination->with_accounts)
        json_set(found, "account", json_copy(account));
}

/* Each policy once, by its hash. */
static void describe_policy(cJSON *findings, const struct policy *policy)
{
    const struct digest hash = policy_hash(policy);
    cJSON *policies = json_get(findings, "policies");
    if (json_get(policies, hash.hex))
        return;
    cJSON *layers = json_set(policies, hash.hex, json_new_array());
    struct layer_source source;
    for (size_t i = 0; policy_layer_source(policy, i, &source); i++) {
        AUTO_BUF struct buf text = {0};
        cJSON *layer = json_set(layers, NULL, json_new_object());
        json_set_string(layer, "name", source.name);
        json_set_string(layer, "path", source.path);
        if (encoding_to_utf8(&text, source.bytes, NULL))
            json_set_view(layer, "text", buf_view(&text));
    }
}

static void add_facts(struct control_facts *facts, const struct replay *replay, const cJSON *account)
{
    const struct authority_counts *counts = &replay->authority.counts;
    const struct conditions *conditions = &replay->account.conditions;
    facts->runs++;
    facts->closed_runs += replay->chain.finished;
    facts->runs_of_other_versions += !json_is(account, "version", json_text(facts->program, "version"));
    facts->counts.effects += counts->effects;
    facts->counts.approvals += counts->approvals;
    facts->counts.pinned += counts->pinned;
    facts->counts.direct += counts->direct;
    conditions_merge(&facts->conditions, conditions);
    if (conditions->turns == 0)
        return;
    facts->model_runs++;
    facts->budgeted_runs += controls_find_budget(replay->policy, json_is(account, "command", "run"));
}

/* A gap of one setting bears on the pack if any of its runs had that setting. */
static void describe_settings(cJSON *findings, const struct conditions *conditions)
{
    cJSON *settings = json_set(findings, "settings", json_new_object());
    json_set_bool(settings, "direct", conditions->unguarded[GUARD_TRANSACTIONS] > 0);
    json_set_bool(settings, "reduced", conditions->reduced);
    json_set_bool(settings, "macos", conditions->macos);
}

static bool examine_run(struct examination *examination, cJSON *findings, const cJSON *run, struct error *err)
{
    const char *id = json_text(run, "run_id");
    if (map_has(&examination->seen, view_of(id)))
        return error_set(err, ERROR_CHECK, "it is in the pack twice");
    *map_slot(&examination->seen, view_of(id)) = examination;
    CLEANUP(replay_free) struct replay replay = {.examination = examination, .policy = policy_new()};
    replay.authority.policy = replay.policy;
    replay.chain =
        (struct chain){.run_id = string_copy(id), .key = *examination->key, .visit = replay_line, .context = &replay};
    if (!replay_log(&replay, run, err))
        return false;
    AUTO_JSON cJSON *account = account_finish(&replay.account);
    account_set_chain(account, &replay.chain, NULL);
    describe_run(json_set(json_get(findings, "runs"), NULL, json_new_object()), &replay, account);
    describe_policy(findings, replay.policy);
    add_facts(&examination->facts, &replay, account);
    return true;
}

static bool pack_examine_contents(struct examination *examination, cJSON *findings, struct policy *present,
                                  struct error *err)
{
    const cJSON *predicate = examination->predicate;
    const cJSON *runs = json_array(predicate, "runs");
    const cJSON *trust = json_get(predicate, "trust");
    const cJSON *program = json_get(predicate, "program");
    if (!runs || !cJSON_IsObject(program) || !json_array(trust, "boundaries") || !json_array(trust, "gaps"))
        return error_set(err, ERROR_CHECK, "it lacks its runs, its program or its trust report");
    if (cJSON_GetArraySize(runs) > PACK_MAX_RUNS)
        return error_set(err, ERROR_CHECK, "it has more than %d runs", PACK_MAX_RUNS);
    const cJSON *policy = json_get(trust, "policy");
    if (!restore_policy(present, predicate, json_text(policy, "hash"), json_array(policy, "layers"), err))
        return error_prefix(err, "the trust report");
    describe_policy(findings, present);
    examination->facts = (struct control_facts){.trust = trust, .program = program, .policy = present};
    for (const cJSON *run = runs->child; run; run = run->next)
        if (!examine_run(examination, findings, run, err))
            return error_prefix(err, "run %.80s", json_text(run, "run_id"));
    json_set_string(findings, "created", json_text(predicate, "created"));
    json_set(findings, "program", json_copy(program));
    json_set(findings, "trust", json_copy(trust));
    json_set(findings, "controls", controls_map(&examination->facts));
    describe_settings(findings, &examination->facts.conditions);
    int64_t overclaimed = 0;
    int64_t revision = json_get(predicate, "revision") ? json_integer(predicate, "revision", 0) : 1;
    if (revision < 1)
        return error_set(err, ERROR_CHECK, "its revision is not a positive number");
    if (!controls_check(json_array(predicate, "controls"), &examination->facts, revision, &overclaimed, err))
        return false;
    json_set_integer(findings, "overclaimed", overclaimed);
    return true;
}

bool pack_examine(cJSON **findings, const cJSON *predicate, const struct public_key *key, bool with_accounts,
                  struct error *err)
{
    struct examination examination = {.predicate = predicate, .key = key, .with_accounts = with_accounts};
    struct policy *present = policy_new();
    *findings = json_new_object();
    json_set(*findings, "runs", json_new_array());
    json_set(*findings, "policies", json_new_object());
    bool sound = pack_examine_contents(&examination, *findings, present, err);
    policy_free(present);
    map_free(&examination.seen, NULL);
    conditions_free(&examination.facts.conditions);
    if (sound)
        return true;
    json_free_variable(findings);
    err->kind = ERROR_CHECK;
    return false;
}
