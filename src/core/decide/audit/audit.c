#include "core/decide/audit/audit.h"

#include "core/base/hex.h"
#include "core/decide/audit/projection.h"
#include "core/decide/audit/run_ledger.h"
#include "core/decide/audit/signed_line.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/lines.h"
#include "core/os/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct audit {
    struct line_file file;
    int folder; /* open until the file's name in it has been synced */
    char *run_id;
    struct buf salt; /* hexadecimal */
    bool full;
    int64_t records;
    struct digest head;
    const struct signer *signer;
    char *state;        /* the ledger's folder, or NULL */
    bool listed;        /* the ledger has the run's start */
    bool ledger_synced; /* and has it on disk */
    bool finished;
};

bool audit_open(struct audit **audit, const char *folder, const char *run_id, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/%s.jsonl", folder, run_id);
    AUTO_FD int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct line_file file = {0};
    *audit = NULL;
    if (parent < 0)
        return error_errno(err, "cannot create the audit log in %s", folder);
    if (!line_file_create(&file, path, err))
        return error_prefix(err, "the audit log");
    *audit = memory_new(1, sizeof **audit);
    **audit = (struct audit){
        .file = file, .folder = fd_take(&parent), .run_id = string_copy(run_id), .head = digest_of(view_of(run_id))};
    char salt[DIGEST_BYTES];
    random_fill(salt, sizeof salt);
    hex_encode(&(*audit)->salt, (struct view){salt, sizeof salt});
    if (lock_file(file.fd, LOCK_KIND_SOLE, path, err))
        return true;
    audit_close(*audit);
    *audit = NULL;
    return false;
}

void audit_close(struct audit *audit)
{
    if (!audit)
        return;
    /* An empty log would read as one that someone had emptied. */
    if (audit->records == 0)
        unlink(audit->file.path);
    line_file_close(&audit->file);
    fd_close(&audit->folder);
    buf_wipe(&audit->salt);
    free(audit->state);
    free(audit->run_id);
    free(audit);
}

bool audit_save_salt(const struct audit *audit, const char *folder, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, audit->run_id);
    AUTO_FREE char *line = string_format("{\"format\":%d,\"salt\":\"%s\"}\n", AUDIT_FORMAT, buf_string(&audit->salt));
    CLEANUP(line_file_close) struct line_file file = {0};
    return line_file_create(&file, path, err) && line_file_append(&file, view_of(line), err);
}

void audit_sign_with(struct audit *audit, const struct signer *signer, const char *state)
{
    audit->signer = signer;
    string_replace(&audit->state, state);
}

bool audit_is_finished(const struct audit *audit)
{
    return audit->finished;
}

void audit_keep_in_full(struct audit *audit)
{
    audit->full = true;
}

static cJSON *new_record(const struct audit *audit, const char *type, const char *time)
{
    struct timestamp now = clock_timestamp(clock_wall_ms());
    cJSON *record = json_new_object();
    json_set_integer(record, "seq", audit->records);
    json_set_string(record, "ts", time ? time : now.text);
    json_set_string(record, "type", type);
    json_set_string(record, "prev", audit->head.hex);
    return record;
}

static bool audit_append(struct audit *audit, cJSON *record, struct error *err)
{
    if (audit->records == 0) {
        json_set_integer(record, "format", AUDIT_FORMAT);
        json_set_integer(record, "revision", AUDIT_REVISION);
        json_set_string(record, "run_id", audit->run_id);
    }
    AUTO_BUF struct buf line = {0};
    json_write(&line, record);
    if (json_is(record, "type", AUDIT_SEAL))
        signed_line_finish(&line, audit->signer);
    /* A line beyond the verifier's limits would read as tampering. */
    if (!json_validate(buf_view(&line), err))
        return false;
    struct digest head = digest_of(buf_view(&line));
    buf_append_byte(&line, '\n');
    if (!line_file_check(&audit->file, err) || !line_file_append(&audit->file, buf_view(&line), err))
        return false;
    audit->head = head;
    audit->records++;
    return true;
}

static bool tell_ledger(const struct audit *audit, const char *type, struct error *err)
{
    const struct run_ledger_entry entry = {
        .type = type, .run_id = audit->run_id, .records = (uint64_t)audit->records, .head = audit->head};
    return !audit->state || run_ledger_append(audit->state, audit->signer, &entry, err);
}

/* After the first line, so that a kill between the two leaves no entry for a log that has nothing in it. */
static bool list_run(struct audit *audit, struct error *err)
{
    audit->listed = audit->listed || tell_ledger(audit, "start", err);
    return audit->listed;
}

static bool audit_seal(struct audit *audit, const char *scope, struct error *err)
{
    AUTO_JSON cJSON *record = new_record(audit, AUDIT_SEAL, NULL);
    json_set_string(record, "run_id", audit->run_id);
    json_set_string(record, "scope", scope);
    return audit_append(audit, record, err);
}

/* Both writes come before either sync, so that the moment in which a kill leaves one without the other is short. */
static bool audit_finish(struct audit *audit, struct error *err)
{
    if (!audit_seal(audit, "run", err))
        return false;
    audit->finished = true;
    audit->ledger_synced = false;
    return !audit->state || (tell_ledger(audit, "end", err) && audit_sync(audit, err));
}

static bool seal_if_due(struct audit *audit, enum event_kind kind, struct error *err)
{
    if (!audit->signer)
        return true;
    if (kind == EVENT_RESULT)
        return audit_finish(audit, err);
    return kind != EVENT_TURN_END || audit_seal(audit, "turn", err);
}

void audit_project_effect(const struct audit *audit, struct buf *out, const cJSON *effect)
{
    AUTO_JSON cJSON *kept = json_new_object();
    projection_add_effect(kept, effect, buf_view(&audit->salt), audit->full);
    json_write(out, kept);
}

void audit_list_files(struct strings *paths, const struct audit *audit)
{
    struct view path = view_of(audit->file.path);
    strings_add(paths, path.data);
    strings_take(paths, view_copy(view_slice(path, 0, (size_t)(strrchr(path.data, '/') - path.data))));
    if (audit->state)
        strings_take(paths, string_format("%s/" RUN_LEDGER_NAME, audit->state));
}

bool audit_record(struct audit *audit, const cJSON *event, struct view effects, struct error *err)
{
    const struct event_descriptor *descriptor = event_of(event);
    if (!descriptor)
        return error_set(err, ERROR_INVALID, "the audit log has no record of type \"%s\"", json_text(event, "type"));
    if (!descriptor->audited)
        return true;
    if (audit->finished)
        return error_set(err, ERROR_FAILED, "the audit log has its final seal");
    const char *time = descriptor->traits & EVENT_BY_AGENT ? NULL : json_string(event, "ts");
    AUTO_JSON cJSON *record = new_record(audit, descriptor->name, time);
    projection_add(record, event, descriptor, buf_view(&audit->salt), audit->full);
    if (effects.len)
        json_set_raw(record, "effects", effects);
    return (audit_append(audit, record, err) && list_run(audit, err) && seal_if_due(audit, descriptor->kind, err)) ||
           error_prefix(err, "the audit log");
}

bool audit_sync(struct audit *audit, struct error *err)
{
    /* EINVAL: this file system cannot sync a folder. */
    if (fsync(audit->file.fd) != 0 || (audit->folder >= 0 && fsync(audit->folder) != 0 && errno != EINVAL))
        return error_errno(err, "cannot sync the audit log %s", audit->file.path);
    fd_close(&audit->folder);
    audit->ledger_synced = audit->ledger_synced || !audit->state || run_ledger_sync(audit->state, err);
    return audit->ledger_synced;
}

const struct digest *audit_head(const struct audit *audit)
{
    return &audit->head;
}
