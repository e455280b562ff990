#include "core/decide/audit/audit.h"
#include "core/decide/audit/identity.h"
#include "core/decide/audit/key_files.h"
#include "core/decide/audit/run_ledger.h"
#include "core/decide/audit/signed_line.h"
#include "core/os/file.h"
#include "core/os/lines.h"
#include "support/check.h"
#include "ui/evidence/public_key.h"
#include "ui/evidence/run_list.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TAMPERINGS = 1200, LEDGER = 2 };

static const char *const names[] = {"one.jsonl", "two.jsonl", [LEDGER] = RUN_LEDGER_NAME};
static const char *const origins[] = {"one", "two", [LEDGER] = RUN_LEDGER_ORIGIN};

/* Two runs that overlap, so that their ledger lines alternate. */
static void write_runs(const char *folder)
{
    static const enum event_kind kinds[] = {EVENT_RUN_START, EVENT_TURN_START, EVENT_DECISION,
                                            EVENT_TURN_END,  EVENT_DECISION,   EVENT_RESULT};
    AUTO_SIGNER struct signer *signer = NULL;
    struct audit *logs[LEDGER];
    struct error err;
    assert_ok(identity_open(&signer, folder, &err), &err);
    for (size_t run = 0; run < LEDGER; run++) {
        assert_ok(audit_open(&logs[run], folder, origins[run], &err), &err);
        audit_sign_with(logs[run], signer, folder);
    }
    for (size_t i = 0; i < COUNT_OF(kinds) * LEDGER; i++) {
        AUTO_JSON cJSON *event = event_new(kinds[i / LEDGER]);
        json_set_string(event, "verdict", "deny");
        assert_ok(audit_record(logs[i % LEDGER], event, VIEW(""), &err), &err);
    }
    for (size_t run = 0; run < LEDGER; run++) {
        AUTO_JSON cJSON *late = event_new(EVENT_DECISION);
        assert_false(audit_record(logs[run], late, VIEW(""), &err));
        audit_close(logs[run]);
    }
}

/* What makes `report verify` exit with 5. */
static bool is_found_broken(char *folder)
{
    const struct folders folders = {.state = folder, .audit = folder};
    AUTO_RUN_LIST struct run_list list = {0};
    struct error err;
    assert_ok(run_list_load(&list, &folders, NULL, false, &err), &err);
    bool broken = list.broken;
    for (size_t i = 0; i < list.count && !broken; i++) {
        AUTO_CHAIN struct chain chain = {0};
        /* The two folders are one here, so the ledger looks like a log. */
        broken = !string_equal(list.runs[i]->id, RUN_LEDGER_ORIGIN) &&
                 run_list_judge(&list, list.runs[i], NULL, &chain, &err) == RUN_BROKEN;
    }
    return broken;
}

static struct view some_line(struct view text, uint64_t *seed)
{
    struct view line = {0};
    for (size_t left = seeded_below(seed, view_count_byte(text, '\n')) + 1; left > 0; left--)
        view_split(&text, '\n', &line);
    return (struct view){line.data, line.len + 1};
}

static void splice(struct buf *out, struct view text, struct view part, struct view replacement)
{
    size_t at = (size_t)(part.data - text.data);
    buf_append(out, view_slice(text, 0, at));
    buf_append(out, replacement);
    buf_append(out, view_from(text, at + part.len));
}

enum change {
    FLIP_BIT,
    ADD_BYTE,
    DROP_BYTE,
    EDIT_TIME,
    DROP_LINE,
    REPEAT_LINE,
    APPEND_LINE,
    MOVE_LINE,
    CUT_AT_LINE,
    CUT_AT_BYTE,
    CHANGE_COUNT
};

static void alter(struct buf *out, struct view text, enum change change, uint64_t *seed)
{
    const char *at = text.data + seeded_below(seed, text.len);
    const char byte = (char)(*at ^ (1 << seeded_below(seed, 8)));
    struct view line = some_line(text, seed);
    const struct {
        struct view part;
        struct view replacement;
    } edits[CHANGE_COUNT] = {
        [FLIP_BIT] = {{at, 1}, {&byte, 1}},
        [ADD_BYTE] = {{at, 0}, {&byte, 1}},
        [DROP_BYTE] = {{at, 1}, VIEW("")},
        [EDIT_TIME] = {{line.data + view_find(line, VIEW("Z\"")), 0}, VIEW("0")},
        [DROP_LINE] = {line, VIEW("")},
        [REPEAT_LINE] = {{some_line(text, seed).data, 0}, line},
        [APPEND_LINE] = {{text.data + text.len, 0}, line},
        [MOVE_LINE] = {line, VIEW("")},
        [CUT_AT_LINE] = {view_from(text, (size_t)(line.data - text.data)), VIEW("")},
        [CUT_AT_BYTE] = {view_from(text, (size_t)(at - text.data)), VIEW("")},
    };
    splice(out, text, edits[change].part, edits[change].replacement);
    if (change != MOVE_LINE)
        return;
    AUTO_FREE char *without = buf_take(out);
    splice(out, view_of(without), (struct view){some_line(view_of(without), seed).data, 0}, line);
}

/* Renumbers and relinks every line that still parses; with `forger`, signs the signed ones again too. */
static void recompute(struct buf *text, const char *origin, const struct signer *forger)
{
    AUTO_BUF struct buf old = *text;
    struct view rest = buf_view(&old);
    struct digest head = digest_of(view_of(origin));
    int64_t seq = 0;
    *text = (struct buf){0};
    for (struct view line; view_split(&rest, '\n', &line); seq++) {
        AUTO_JSON cJSON *record = NULL;
        AUTO_BUF struct buf again = {0};
        if (!json_parse_object(&record, line, NULL))
            continue;
        json_set_integer(record, "seq", seq);
        json_set_string(record, "prev", head.hex);
        bool forged = forger && json_get(record, "sig");
        if (forged) {
            cJSON_DeleteItemFromObjectCaseSensitive(record, "key");
            cJSON_DeleteItemFromObjectCaseSensitive(record, "sig");
        }
        json_write(&again, record);
        if (forged)
            signed_line_finish(&again, forger);
        head = digest_of(buf_view(&again));
        buf_format(text, "%s\n", buf_string(&again));
    }
}

/* Not scratch_write, which waits for the disk. */
static void put(const char *path, struct view bytes)
{
    CLEANUP(line_file_close) struct line_file file = {0};
    unlink(path);
    assert_true(line_file_create(&file, path, NULL) && line_file_append(&file, bytes, NULL));
}

static void no_tampering_is_missed(void **state)
{
    (void)state;
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_SIGNER struct signer *forger = signer_new();
    write_runs(folder);
    assert_false(is_found_broken(folder));
    uint64_t seed = 8;
    for (size_t tried = 0; tried < TAMPERINGS;) {
        size_t file = seeded_below(&seed, COUNT_OF(names));
        enum change change = (enum change)seeded_below(&seed, CHANGE_COUNT);
        size_t effort = seeded_below(&seed, 3);
        AUTO_FREE char *path = string_format("%s/%s", folder, names[file]);
        AUTO_BUF struct buf real = {0};
        AUTO_BUF struct buf altered = {0};
        assert_true(file_read(&real, path, MIB(1), NULL));
        alter(&altered, buf_view(&real), change, &seed);
        if (effort > 0)
            recompute(&altered, origins[file], effort > 1 ? forger : NULL);
        if (view_equal(buf_view(&altered), buf_view(&real)))
            continue;
        assert_int_equal(unlink(path), 0);
        if (altered.len > 0 || effort > 0)
            put(path, buf_view(&altered));
        if (!is_found_broken(folder))
            fail_msg("missed change %d, effort %zu, in %s:\n%s", change, effort, names[file], buf_string(&altered));
        put(path, buf_view(&real));
        tried++;
    }
    assert_false(is_found_broken(folder));
}

/* Otherwise the test above could owe its findings to a clumsy forger. */
static void a_recomputed_log_fails_by_its_seal_alone(void **state)
{
    (void)state;
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_FREE char *path = string_format("%s/%s", folder, names[0]);
    AUTO_SIGNER struct signer *forger = signer_new();
    AUTO_BUF struct buf log = {0};
    struct public_key key;
    struct error err;
    write_runs(folder);
    assert_true(file_read(&log, path, MIB(1), NULL) && identity_public_key(&key, folder, NULL));
    log.data[view_find(buf_view(&log), VIEW("deny"))] = 'D';
    recompute(&log, origins[0], NULL);
    put(path, buf_view(&log));
    assert_false(chain_verify_file(path, &key, &err));
    assert_contains(err.message, "line 5: the seal over lines 1 to 4: its signature does not hold");
    recompute(&log, origins[0], forger);
    put(path, buf_view(&log));
    assert_ok(chain_verify_file(path, signer_public_key(forger), &err), &err);
    assert_false(chain_verify_file(path, &key, &err));
    assert_contains(err.message, "another signer");
}

/* Enough that some r or s begins with a zero byte, which DER must drop. */
int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_tampering_is_missed),
        cmocka_unit_test(a_recomputed_log_fails_by_its_seal_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
