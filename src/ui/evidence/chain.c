#include "ui/evidence/chain.h"

#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/decide/audit/audit.h"
#include "core/decide/audit/run_ledger.h"
#include "core/decide/audit/signed_line.h"
#include "core/os/line_reader.h"
#include "ui/evidence/public_key.h"

#include <inttypes.h>
#include <stdlib.h>

enum member { MEMBER_SEQ, MEMBER_TS, MEMBER_TYPE, MEMBER_PREV, MEMBER_COUNT };

static const char *const member_names[MEMBER_COUNT] = {"seq", "ts", "type", "prev"};

void chain_free(struct chain *chain)
{
    free(chain->run_id);
    *chain = (struct chain){0};
}

/* Copying a log through an editor or a shell on Windows changes its bytes without anyone meaning to. */
static bool check_bytes(struct view line, struct error *err)
{
    const char *change = encoding_is_utf16(line)            ? "is UTF-16"
                         : encoding_mark(line) == MARK_UTF8 ? "starts with a byte order mark"
                         : view_ends(line, "\r")            ? "ends in CRLF"
                                                            : NULL;
    if (change)
        return error_set(err, ERROR_CHECK, "it %s, so the file was saved again; check a byte-for-byte copy", change);
    return json_validate(line, NULL) || error_set(err, ERROR_CHECK, "it is not valid JSON");
}

static bool find_members(struct view members[MEMBER_COUNT], struct view line, struct error *err)
{
    struct json_cursor cursor = json_cursor_of(view_trim(line));
    size_t found = 0;
    for (struct view name, value; cursor.object && found < MEMBER_COUNT && json_cursor_next(&cursor, &name, &value);)
        for (size_t i = 0; i < MEMBER_COUNT; i++)
            if (!members[i].len && json_raw_is(name, member_names[i])) {
                members[i] = value;
                found++;
                break;
            }
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        if (!members[i].len || (i != MEMBER_SEQ && !view_starts(members[i], "\"")))
            return error_set(err, ERROR_CHECK, "it is not an audit record: it has no \"%s\"", member_names[i]);
    return true;
}

static bool check_sequence(const struct chain *chain, struct view value, struct error *err)
{
    uint64_t seq = 0;
    if (!view_to_number(value, &seq))
        return error_set(err, ERROR_CHECK, "its seq is not a whole number");
    return seq == chain->records ||
           error_set(err, ERROR_CHECK, "its seq is %" PRIu64 ", not %" PRIu64 ": lines were removed, added or moved",
                     seq, chain->records);
}

static bool chain_begin(struct chain *chain, struct view line, struct error *err)
{
    if (chain->ledger) {
        chain->head = digest_of(VIEW(RUN_LEDGER_ORIGIN));
        return true;
    }
    uint64_t format = 0;
    AUTO_BUF struct buf run_id = {0};
    if (!view_to_number(json_raw_member(line, "format"), &format) || format != AUDIT_FORMAT)
        return error_set(err, ERROR_CHECK, "its format is not %d, the only one that this Holdfast reads", AUDIT_FORMAT);
    if (!json_unquote(&run_id, json_raw_member(line, "run_id")))
        return error_set(err, ERROR_CHECK, "it does not name its run");
    if (chain->run_id && !string_equal(chain->run_id, buf_string(&run_id)))
        return error_set(err, ERROR_CHECK, "it belongs to another run, %s", buf_string(&run_id));
    string_replace(&chain->run_id, buf_string(&run_id));
    chain->head = digest_of(buf_view(&run_id));
    return true;
}

static bool check_link(const struct chain *chain, struct view prev, struct error *err)
{
    if (json_raw_is(prev, chain->head.hex))
        return true;
    if (chain->records == 0)
        return error_set(err, ERROR_CHECK, "its prev is not the hash of %s",
                         chain->ledger ? "\"" RUN_LEDGER_ORIGIN "\"" : "the run id");
    return error_set(err, ERROR_CHECK, "its prev is not the hash of line %" PRIu64 ": one of the two was changed",
                     chain->records);
}

static bool blame_next_line(const struct chain *chain, struct error *err)
{
    return error_prefix(err, "line %" PRIu64, chain->records + 1);
}

static bool refuse_next_line(const struct chain *chain, const char *cause, struct error *err)
{
    error_format(err, ERROR_CHECK, "%s", cause);
    return blame_next_line(chain, err);
}

static bool check_seal(struct chain *chain, struct view line, struct error *err)
{
    if (!signed_line_check(line, &chain->key, err))
        return chain->ledger || chain->sealed == chain->records
                   ? false
                   : error_prefix(err, "the seal over lines %" PRIu64 " to %" PRIu64, chain->sealed + 1,
                                  chain->records);
    if (!chain->ledger && !json_raw_is(json_raw_member(line, "run_id"), chain->run_id))
        return error_set(err, ERROR_CHECK, "it seals another run");
    chain->seals++;
    chain->sealed = chain->records + 1;
    chain->finished = !chain->ledger && json_raw_is(json_raw_member(line, "scope"), "run");
    return true;
}

bool chain_add(struct chain *chain, struct view line, struct error *err)
{
    struct view members[MEMBER_COUNT] = {{0}};
    if (chain->finished)
        return refuse_next_line(chain, "it comes after the run's final seal", err);
    if (!check_bytes(line, err) || !find_members(members, line, err) ||
        !check_sequence(chain, members[MEMBER_SEQ], err) ||
        (chain->records == 0 && !chain_begin(chain, view_trim(line), err)) ||
        !check_link(chain, members[MEMBER_PREV], err))
        return blame_next_line(chain, err);
    if ((chain->ledger || json_raw_is(members[MEMBER_TYPE], AUDIT_SEAL)) && !check_seal(chain, line, err))
        return blame_next_line(chain, err);
    chain->head = digest_of(line);
    chain->records++;
    return !chain->visit || chain->visit(chain->context, chain, line, members[MEMBER_TYPE], err) ||
           error_prefix(err, "line %" PRIu64, chain->records);
}

static bool could_begin_next_line(const struct chain *chain, struct view part)
{
    AUTO_FREE char *start = string_format("{\"seq\":%" PRIu64 ",", chain->records);
    struct view expected = view_slice(view_of(start), 0, part.len);
    return !chain->finished && view_equal(view_slice(part, 0, expected.len), expected);
}

bool chain_add_file(struct chain *chain, const char *path, struct error *err)
{
    AUTO_LINE_READER struct line_reader reader = {0};
    struct error cause = {0};
    if (!line_reader_open(&reader, path, JSON_MAX_BYTES, err))
        return false;
    for (struct view line = {0};;) {
        switch (line_reader_next(&reader, &line, &cause)) {
        case LINE_WHOLE:
            if (!chain_add(chain, line, err))
                return false;
            break;
        case LINE_END:
            return chain->records || chain->ledger || refuse_next_line(chain, "the log is empty", err);
        case LINE_TORN:
            chain->torn = could_begin_next_line(chain, line);
            return refuse_next_line(chain, "it has no newline: the file was cut short, or a power cut tore it", err);
        case LINE_FAILED:
            return cause.kind == ERROR_LIMIT ? refuse_next_line(chain, cause.message, err)
                                             : error_set(err, cause.kind, "%s", cause.message);
        }
    }
}

bool chain_verify_file(const char *path, const struct public_key *key, struct error *err)
{
    AUTO_CHAIN struct chain chain = {.key = *key};
    return chain_add_file(&chain, path, err) &&
           (chain.finished || refuse_next_line(&chain, "the run's final seal is missing", err));
}

char *chain_run_of_file(const char *path)
{
    AUTO_LINE_READER struct line_reader reader = {0};
    AUTO_CHAIN struct chain chain = {0};
    struct view line = {0};
    if (line_reader_open(&reader, path, JSON_MAX_BYTES, NULL) && line_reader_next(&reader, &line, NULL) == LINE_WHOLE &&
        chain_add(&chain, line, NULL))
        return string_copy(chain.run_id);
    return NULL;
}
