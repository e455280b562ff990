#include "ui/probe/audit_probe.h"

#include "core/decide/audit/audit.h"
#include "core/decide/audit/key_files.h"
#include "core/os/file.h"
#include "core/os/ids.h"
#include "core/os/lines.h"
#include "core/proto/findings.h"
#include "core/store/folders.h"
#include "ui/evidence/chain.h"

#include <fcntl.h>

struct scratch_log {
    const char *folder;
    const struct signer *signer;
    char *id;
    char *path;
};

static bool audit_probe_write_log(struct buf *bytes, const struct scratch_log *log, const char *rule, struct error *err)
{
    static const enum event_kind kinds[] = {EVENT_RUN_START, EVENT_DECISION, EVENT_RESULT};
    struct audit *audit = NULL;
    if (!tree_remove(AT_FDCWD, log->path, err) || !audit_open(&audit, log->folder, log->id, err))
        return false;
    audit_sign_with(audit, log->signer, NULL);
    bool written = true;
    for (size_t i = 0; written && i < COUNT_OF(kinds); i++) {
        AUTO_JSON cJSON *event = event_new(kinds[i]);
        json_set_string(event, "rule", rule);
        written = audit_record(audit, event, VIEW(""), err);
    }
    audit_close(audit);
    return written && file_read(bytes, log->path, KIB(64), err);
}

/* Not through file_replace, which would wait for the disk. */
static bool audit_probe_is_refused(const struct scratch_log *log, struct view bytes)
{
    CLEANUP(line_file_close) struct line_file file = {0};
    struct error err;
    return tree_remove(AT_FDCWD, log->path, &err) && line_file_create(&file, log->path, &err) &&
           line_file_append(&file, bytes, &err) &&
           !chain_verify_file(log->path, signer_public_key(log->signer), &err) && err.kind == ERROR_CHECK;
}

/* The offset of the line with this `seq`. */
static size_t audit_probe_line_start(struct view log, int seq)
{
    AUTO_FREE char *start = string_format("{\"seq\":%d,", seq);
    return view_find(log, view_of(start));
}

/* `other` is a whole chain with another decision. Returns the first forgery that passed, or NULL. */
static const char *audit_probe_try_forgeries(const struct scratch_log *log, struct view real, struct view other)
{
    const struct view rule = VIEW("\"rule\":\"");
    const struct view signature = VIEW(",\"sig\":");
    AUTO_BUF struct buf edited = {0};
    buf_append(&edited, view_slice(real, 0, view_find(real, rule) + rule.len));
    buf_append_byte(&edited, 'b');
    buf_append(&edited, view_from(real, edited.len));
    AUTO_BUF struct buf recomputed = {0};
    buf_append(&recomputed, view_slice(other, 0, view_find(other, signature)));
    buf_append(&recomputed, view_from(real, view_find(real, signature)));
    if (!audit_probe_is_refused(log, buf_view(&edited)))
        return "an edited log passed";
    if (!audit_probe_is_refused(log, view_slice(real, 0, audit_probe_line_start(real, 2))))
        return "a cut log passed";
    return audit_probe_is_refused(log, buf_view(&recomputed)) ? NULL : "a recomputed log passed";
}

/* With a key of its own: the installation's signs only what really happened. */
void audit_probe(cJSON *findings, const char *folder)
{
    struct finding result = {.boundary = "audit", .name = "tamper", .attempt = "pass off an altered scratch log"};
    AUTO_SIGNER struct signer *signer = signer_new();
    AUTO_FREE char *id = ids_new();
    AUTO_FREE char *path = string_format("%s/%s.jsonl", folder, id);
    const struct scratch_log log = {folder, signer, id, path};
    AUTO_BUF struct buf real = {0};
    AUTO_BUF struct buf other = {0};
    struct error err;
    if (!audit_probe_write_log(&other, &log, "b", &err) || !audit_probe_write_log(&real, &log, "a", &err)) {
        findings_fail(findings, result.boundary, &err);
        return;
    }
    result.control_passed = chain_verify_file(path, signer_public_key(signer), &err);
    const char *passed = audit_probe_try_forgeries(&log, buf_view(&real), buf_view(&other));
    result.refused = !passed;
    findings_add(findings, result, "%s; untouched: %s", passed ? passed : "edited, cut and recomputed: all refused",
                 result.control_passed ? "it verified" : "it failed");
}
