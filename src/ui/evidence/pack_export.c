/* Gathers and signs a pack. pack.h has the contract. */
#include "core/decide/audit/identity.h"
#include "core/decide/audit/key_files.h"
#include "core/os/clock.h"
#include "ui/evidence/envelope.h"
#include "ui/evidence/inventory.h"
#include "ui/evidence/kept_policy.h"
#include "ui/evidence/pack.h"

struct gathering {
    struct buf log;
    cJSON *start; /* its first record */
    size_t room;
};

static void gathering_free(struct gathering *gathering)
{
    buf_free(&gathering->log);
    json_free_variable(&gathering->start);
}

static bool too_large(struct error *err)
{
    return error_set(err, ERROR_CHECK,
                     "a pack holds at most %zu MiB of logs and %d runs; choose fewer with --last or --run",
                     ENVELOPE_MAX_PAYLOAD / MIB(1), PACK_MAX_RUNS);
}

/* The pack gets the very lines that were checked, whatever a live run appends meanwhile. */
static bool gather_line(void *context, const struct chain *chain, struct view line, struct view type, struct error *err)
{
    (void)type;
    struct gathering *gathering = context;
    if (gathering->log.len + line.len >= gathering->room)
        return too_large(err);
    buf_append(&gathering->log, line);
    buf_append_byte(&gathering->log, '\n');
    return chain->records > 1 || json_parse_object(&gathering->start, line, err);
}

static bool add_policy(cJSON *predicate, const struct folders *folders, const char *hash, struct error *err)
{
    cJSON *policies = json_get(predicate, "policies");
    for (const cJSON *policy = policies->child; policy; policy = policy->next)
        if (json_is(policy, "hash", hash))
            return true;
    cJSON *entry = NULL;
    if (!policy_archive_find(&entry, folders, hash, err))
        return false;
    json_set(policies, NULL, entry);
    return true;
}

static void add_subject(cJSON *statement, const char *name, const char *sha256)
{
    cJSON *subject = json_set(json_get(statement, "subject"), NULL, json_new_object());
    json_set_string(subject, "name", name);
    json_set_string(json_set(subject, "digest", json_new_object()), "sha256", sha256);
}

static bool add_run(cJSON *statement, const struct run_list *list, const char *id, size_t *room, struct error *err)
{
    const struct listed_run *listed = run_list_find(list, id);
    if (!listed || listed->pruned)
        return error_set(err, ERROR_NOT_FOUND, "%s in %s", listed ? "it was pruned, and is no longer" : "it is not",
                         list->folders->audit);
    CLEANUP(gathering_free) struct gathering gathering = {.room = *room};
    AUTO_CHAIN struct chain chain = {.visit = gather_line, .context = &gathering};
    enum run_state state = run_list_judge(list, listed, NULL, &chain, err);
    if (state == RUN_BROKEN || state == RUN_UNREADABLE)
        return false;
    *room -= gathering.log.len;
    cJSON *predicate = json_get(statement, "predicate");
    cJSON *run = json_set(json_get(predicate, "runs"), NULL, json_new_object());
    json_set_string(run, "run_id", id);
    json_set_bool(run, "closed", chain.finished);
    json_set_string(run, "head", chain.head.hex);
    json_set_string(run, "log", buf_string(&gathering.log));
    AUTO_FREE char *name = string_format("%s.jsonl", id);
    add_subject(statement, name, digest_of(buf_view(&gathering.log)).hex);
    return add_policy(predicate, list->folders, json_text(gathering.start, "policy_hash"), err);
}

static cJSON *new_statement(const struct public_key *key, const cJSON *trust)
{
    AUTO_BUF struct buf pem = {0};
    public_key_write_pem(&pem, key);
    cJSON *statement = json_new_object();
    json_set_string(statement, "_type", PACK_STATEMENT_TYPE);
    json_set(statement, "subject", json_new_array());
    json_set_string(statement, "predicateType", PACK_PREDICATE_TYPE);
    cJSON *predicate = json_set(statement, "predicate", json_new_object());
    json_set_integer(predicate, "format", PACK_FORMAT);
    json_set_integer(predicate, "revision", PACK_REVISION);
    json_set_string(predicate, "created", clock_timestamp(clock_wall_ms()).text);
    json_set_string(predicate, "public_key", buf_string(&pem));
    json_set(predicate, "program", json_new_object());
    json_set(predicate, "trust", json_copy(trust));
    json_set(predicate, "policies", json_new_array());
    json_set(predicate, "runs", json_new_array());
    return statement;
}

static bool pack_fill(cJSON *statement, const struct run_list *list, const struct strings *run_ids, struct error *err)
{
    cJSON *predicate = json_get(statement, "predicate");
    cJSON *program = json_get(predicate, "program");
    const char *present = json_text(json_get(json_get(predicate, "trust"), "policy"), "hash");
    if (!inventory_describe(program, list->folders, err) || !add_policy(predicate, list->folders, present, err))
        return false;
    add_subject(statement, "holdfast", json_text(program, "sha256"));
    size_t room = ENVELOPE_MAX_PAYLOAD;
    for (size_t i = 0; i < run_ids->count; i++)
        if (!add_run(statement, list, run_ids->items[i], &room, err))
            return error_prefix(err, "run %s", run_ids->items[i]);
    return true;
}

bool pack_export(struct buf *out, const struct run_list *list, const struct strings *run_ids, const cJSON *trust,
                 struct error *err)
{
    AUTO_SIGNER struct signer *signer = NULL;
    if (run_ids->count > PACK_MAX_RUNS)
        return too_large(err);
    if (list->broken)
        return error_set(err, ERROR_CHECK, "the ledger is broken at %s", list->fault.message);
    if (!identity_open(&signer, list->folders->state, err))
        return false;
    AUTO_JSON cJSON *statement = new_statement(signer_public_key(signer), trust);
    AUTO_JSON cJSON *findings = NULL;
    cJSON *predicate = json_get(statement, "predicate");
    if (!pack_fill(statement, list, run_ids, err) ||
        !pack_examine(&findings, predicate, signer_public_key(signer), false, err))
        return false;
    json_set(predicate, "controls", json_copy(json_get(findings, "controls")));
    AUTO_BUF struct buf payload = {0};
    json_write(&payload, statement);
    if (payload.len > ENVELOPE_MAX_PAYLOAD)
        return too_large(err);
    envelope_write(out, buf_view(&payload), signer);
    return true;
}
