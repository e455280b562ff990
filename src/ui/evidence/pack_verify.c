/* From a file's bytes to a predicate that can be examined. pack.h has the contract. */
#include "ui/evidence/envelope.h"
#include "ui/evidence/pack.h"
#include "ui/evidence/public_key.h"

static bool read_statement(cJSON **statement, struct view payload, struct error *err)
{
    if (!json_parse_object(statement, payload, err))
        return error_set(err, ERROR_CHECK, "its payload is not a JSON object: %s", err->message);
    if (!json_is(*statement, "_type", PACK_STATEMENT_TYPE) ||
        !json_is(*statement, "predicateType", PACK_PREDICATE_TYPE) ||
        json_integer(json_get(*statement, "predicate"), "format", 0) != PACK_FORMAT)
        return error_set(err, ERROR_CHECK, "it is not an Evidence Pack of format %d, the only one that this reads",
                         PACK_FORMAT);
    return true;
}

static bool names_subject(const cJSON *subject, const char *name, const char *sha256)
{
    return json_is(subject, "name", name) && json_is(json_get(subject, "digest"), "sha256", sha256);
}

/* Other in-toto tools look at the subjects alone, so those must say the same as the predicate. */
static bool check_subjects(const cJSON *statement, struct error *err)
{
    const cJSON *predicate = json_get(statement, "predicate");
    const cJSON *subjects = json_array(statement, "subject");
    const cJSON *runs = json_array(predicate, "runs");
    const cJSON *subject = subjects ? subjects->child : NULL;
    if (!names_subject(subject, "holdfast", json_text(json_get(predicate, "program"), "sha256")))
        return error_set(err, ERROR_CHECK, "its first subject is not the program");
    for (const cJSON *run = runs ? runs->child : NULL; subject && run; run = run->next) {
        AUTO_FREE char *name = string_format("%s.jsonl", json_text(run, "run_id"));
        subject = subject->next;
        if (!names_subject(subject, name, digest_of(view_of(json_text(run, "log"))).hex))
            return error_set(err, ERROR_CHECK, "the log %.80s is not the one that its subjects name", name);
    }
    return (subject && !subject->next) || error_set(err, ERROR_CHECK, "it names a subject that it does not hold");
}

bool pack_verify(cJSON **findings, struct view text, const struct public_key *key, bool with_accounts,
                 struct error *err)
{
    CLEANUP(envelope_free) struct envelope envelope = {0};
    AUTO_JSON cJSON *statement = NULL;
    bool established = public_key_is_set(key);
    if (!envelope_read(&envelope, text, err))
        return false;
    if (established && !envelope_is_signed_by(&envelope, key))
        return error_set(err, ERROR_CHECK, "its signature is not by the given key: it was changed, or another signed");
    if (!read_statement(&statement, buf_view(&envelope.payload), err))
        return false;
    const cJSON *predicate = json_get(statement, "predicate");
    struct public_key own = {0};
    if (!public_key_from_pem(&own, view_of(json_text(predicate, "public_key")), err))
        return error_set(err, ERROR_CHECK, "it holds no P-256 public key");
    if (established ? !public_key_equal(&own, key) : !envelope_is_signed_by(&envelope, &own))
        return error_set(err, ERROR_CHECK, "its signature is not by the key that it holds: it was changed");
    if (!json_array(predicate, "controls"))
        return error_set(err, ERROR_CHECK, "it has no map of controls");
    if (!check_subjects(statement, err) || !pack_examine(findings, predicate, &own, with_accounts, err))
        return false;
    json_set_string(*findings, "key_id", public_key_id(&own).hex);
    json_set_bool(*findings, "signer_established", established);
    return true;
}
