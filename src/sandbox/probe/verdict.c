#include "sandbox/probe/verdict.h"

#include "core/proto/findings.h"

bool verdict_on_sandbox(cJSON *findings, const struct sandbox_kind *kind, const struct probe_result *results,
                        size_t count, const struct error *failure, struct error *err)
{
    static const char untried[] = "the sandbox has no probe for it";
    const struct boundary_terms required[] = {
        {"shell_network", kind->mechanism, BOUNDARY_BLOCKED, BOUNDARY_BLOCKED, untried, kind->lacks},
        {"shell_files", kind->mechanism, BOUNDARY_BLOCKED, BOUNDARY_BLOCKED, untried, kind->lacks},
    };
    static const struct boundary_terms others[] = {
        {"transactions", "a private overlay for each command", BOUNDARY_OPEN, BOUNDARY_OPEN,
         "not probed: commands write to the workspace directly, and a scan then reports what changed", NULL},
        {"command_rules", "patterns on the command's text", BOUNDARY_OPEN, BOUNDARY_ADVISORY,
         "not probed: an interpreter gets round any rule on command text", NULL},
    };
    for (size_t i = 0; i < count; i++) {
        const struct probe_result *result = &results[i];
        const struct finding finding = {result->boundary, result->name, result->attempt, result->refused,
                                        result->control_passed};
        findings_add(findings, finding, "%s", result->detail);
    }
    bool holds = !failure || error_set(err, ERROR_NO_SANDBOX, "%s", failure->message);
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        AUTO_BUF struct buf words = {0};
        if (failure)
            findings_fail(findings, required[i].id, failure);
        if (holds && findings_weigh(&words, findings, &required[i]) != BOUNDARY_ENFORCED)
            holds = error_set(err, ERROR_NO_SANDBOX,
                              "commands do not run, because the sandbox failed its %s probe (%s). Check that the bwrap "
                              "on this machine is the real bubblewrap",
                              required[i].id, buf_string(&words));
    }
    for (size_t i = 0; i < COUNT_OF(required); i++)
        findings_conclude(findings, &required[i], !holds);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        findings_conclude(findings, &others[i], !holds);
    return holds;
}

void verdict_note_direct_mode(cJSON *findings, const char *reason, bool unchosen)
{
    static const char choice[] =
        ". Until your config.json says \"sandbox\": \"direct\", the screen asks before the first "
        "command that could write, and a headless run refuses it";
    cJSON *found = json_get(findings, "transactions");
    AUTO_FREE char *words =
        string_format("%s; direct mode: %s%s", json_text(found, "probe"), reason, unchosen ? choice : "");
    json_set_string(found, "mechanism", "direct mode");
    json_set_view(found, "probe", view_of(words));
}
