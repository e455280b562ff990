#include "core/gate/audit_probe.h"

#include "core/os/file.h"
#include "core/os/lines.h"

#include <fcntl.h>
#include <stdio.h>

static bool write_chain(const char *folder, const char *id, struct error *err)
{
    static const enum event_kind kinds[] = {EVENT_RUN_START, EVENT_DECISION, EVENT_RESULT};
    struct audit *audit = NULL;
    bool written = audit_open(&audit, folder, id, err);
    for (size_t i = 0; written && i < COUNT_OF(kinds); i++) {
        AUTO_JSON cJSON *event = event_new(kinds[i]);
        json_set_string(event, "rule", "a");
        written = audit_record(audit, event, err);
    }
    audit_close(audit);
    return written;
}

/* The line stays a valid record, so that only the chain can give the change away. */
static bool alter_decision(const char *path, struct error *err)
{
    const struct view rule = VIEW("\"rule\":\"");
    AUTO_BUF struct buf log = {0};
    if (!file_read(&log, path, KIB(64), err))
        return false;
    size_t at = view_find(buf_view(&log), rule);
    if (at == NOT_FOUND)
        return error_set(err, ERROR_FAILED, "the scratch log lacks its decision");
    log.data[at + rule.len] = 'b';
    /* Not file_replace, which would wait for the disk. */
    CLEANUP(line_file_close) struct line_file file = {0};
    return tree_remove(AT_FDCWD, path, err) && line_file_create(&file, path, err) &&
           line_file_append(&file, buf_view(&log), err);
}

void audit_probe(const struct gate *gate, probes_done *done, void *context)
{
    struct probe_result result = {.boundary = "audit", .name = "tamper", .attempt = "pass off an altered scratch log"};
    AUTO_FREE char *id = folders_new_id();
    AUTO_FREE char *path = string_format("%s/%s.jsonl", gate->scratch, id);
    struct error err;
    bool ran = write_chain(gate->scratch, id, &err);
    result.control_passed = ran && gate->parts->verify_chain(path, &err);
    ran = ran && alter_decision(path, &err);
    result.refused = ran && !gate->parts->verify_chain(path, &err) && err.kind == ERROR_CHECK;
    (void)snprintf(result.detail, sizeof result.detail, "altered: %s; untouched: %s",
                   result.refused ? "the chain is broken" : "it was not refused",
                   result.control_passed ? "it verified" : "it failed");
    done(context, &result, ran ? 1 : 0, ran ? NULL : &err);
}
