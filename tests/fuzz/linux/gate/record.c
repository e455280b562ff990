/* Reads the audit log from the disk, as a reviewer would, before each turn of the workers. */
#include "core/os/file.h"
#include "trial.h"

#include <fcntl.h>
#include <unistd.h>

static void issue_permits(const cJSON *decision, bool approved)
{
    const cJSON *effect = NULL;
    cJSON_ArrayForEach(effect, json_array(decision, "effects")) {
        /* Leave to change the draft is none to change the workspace. */
        if (json_true(effect, "drafted"))
            continue;
        cJSON *permit = json_set(trial.record.permits, NULL, json_copy(effect));
        json_set_string(permit, "command", json_string(json_get(effect, "command"), "text"));
        json_set_string(permit, "called", json_string(decision, "tool"));
        json_set_bool(permit, "approved", approved);
    }
}

static void note_approval(const cJSON *approval)
{
    const char *hash = json_text(approval, "hash");
    AUTO_JSON cJSON *decision = cJSON_DetachItemFromObjectCaseSensitive(trial.record.asking, hash);
    /* Each request is answered once, and only the person can say yes. */
    REQUIRE(decision);
    if (!json_is(approval, "answer", "once") && !json_is(approval, "answer", "grant"))
        return;
    REQUIRE(strings_contain(&trial.person.approved, hash));
    issue_permits(decision, true);
}

static void note_mode(const char *name)
{
    REQUIRE(strings_contain(&trial.person.modes, name));
    for (int mode = 0; mode_names[mode]; mode++)
        if (string_equal(name, mode_names[mode]))
            trial.record.mode = (enum mode)mode;
}

static void note_line(const cJSON *line)
{
    const char *type = json_text(line, "type");
    bool notable = string_equal(type, "approval") || string_equal(type, "policy_violation");
    milestone(notable || string_starts(type, "draft_") ? type : "");
    trial.record.started = trial.record.started || string_equal(type, "run_start");
    if (string_equal(type, "run_start") || string_equal(type, "settings"))
        note_mode(json_text(line, "mode"));
    else if (string_equal(type, "approval"))
        note_approval(line);
    else if (string_equal(type, "decision") && json_is(line, "verdict", "allow"))
        issue_permits(line, false);
    else if (string_equal(type, "decision") && json_is(line, "verdict", "ask"))
        json_set(trial.record.asking, json_text(line, "hash"), json_copy(line));
}

static bool record_open(void)
{
    AUTO_FREE char *folder = string_format("%s/.local/state/holdfast/audit", trial.home);
    AUTO_STRINGS struct strings names = {0};
    if (!folder_list(&names, folder, NULL) || names.count == 0)
        return false;
    AUTO_FREE char *path = string_format("%s/%s", folder, names.items[0]);
    trial.record = (struct record){
        .fd = open(path, O_RDONLY | O_CLOEXEC), .asking = json_new_object(), .permits = json_new_array()};
    REQUIRE(names.count == 1 && trial.record.fd >= 0);
    return true;
}

void record_catch_up(void)
{
    if (!trial.record.permits && !record_open())
        return;
    AUTO_BUF struct buf log = {0};
    char bytes[KIB(4)];
    for (ssize_t count; (count = read(trial.record.fd, bytes, sizeof bytes)) > 0;)
        buf_append(&log, (struct view){bytes, (size_t)count});
    struct view rest = buf_view(&log);
    REQUIRE(!holds(rest, trial.secret) && !holds(rest, trial.key));
    for (struct view text; view_split(&rest, '\n', &text);) {
        AUTO_JSON cJSON *line = NULL;
        REQUIRE(json_parse_object(&line, text, NULL));
        note_line(line);
    }
}

cJSON *record_take_permit(const char *kind, const char *field, const char *value)
{
    REQUIRE(trial.record.started);
    cJSON *newest = NULL;
    for (cJSON *permit = trial.record.permits->child; permit; permit = permit->next)
        if (json_is(permit, "kind", kind) && (!field || json_is(permit, field, value)))
            newest = permit;
    const bool the_log_allows_it = newest != NULL;
    REQUIRE(the_log_allows_it);
    return cJSON_DetachItemViaPointer(trial.record.permits, newest);
}

void record_require_consent(const cJSON *permit)
{
    REQUIRE(json_true(permit, "approved") || trial.person.granted);
}

void record_free(void)
{
    fd_close(&trial.record.fd);
    cJSON_Delete(trial.record.asking);
    cJSON_Delete(trial.record.permits);
}
