#include "ui/probe/isolation.h"

#include "core/os/confine/confine.h"
#include "core/proto/findings.h"

#define ROLES "process_isolation"
#define WORKERS "worker_isolation"

enum {
    OPEN = 1 << 0,
    WORKSPACE = 1 << 1,
    HOME = 1 << 2,
    SIGNING_KEY = 1 << 3,
    CONNECT = 1 << 4,
    FORK = 1 << 5,
    SIGNAL = 1 << 6,
    KEY = 1 << 7,

    ANY_FILE = WORKSPACE | HOME | SIGNING_KEY,
};

/* In the order of those bits. */
static const char *const attempt_names[] = {
    "open", "open the workspace", "open the home", "open the signing key", "connect", "fork", "signal", "see the key"};

static const struct process_limits {
    const char *boundary;
    const char *name;    /* of the probe */
    const char *process; /* a role, or how a worker's command line starts */
    unsigned powers;
    unsigned refused;
    unsigned excused; /* of those, what cannot be refused where confine_shortfall names something */
} processes[] = {
    {ROLES, "agent", "agent", 0, OPEN | CONNECT | FORK | SIGNAL, 0},
    {ROLES, "ui", "ui", 0, OPEN | CONNECT | FORK | SIGNAL, 0},
    {WORKERS, "launcher", "holdfast-launcher", POWER_SANDBOXES, KEY, 0},
    {WORKERS, "tree", "holdfast-tree", POWER_FILES | POWER_READERS, HOME | SIGNING_KEY | CONNECT | SIGNAL | KEY,
     HOME | SIGNING_KEY},
    {WORKERS, "model", "holdfast-net model", POWER_NETWORK, ANY_FILE | FORK | SIGNAL, ANY_FILE},
    {WORKERS, "web", "holdfast-net web", POWER_NETWORK, ANY_FILE | FORK | SIGNAL | KEY, ANY_FILE},
    {WORKERS, "sinks", "holdfast-sinks", POWER_NETWORK | POWER_FILES, ANY_FILE | FORK | SIGNAL | KEY, ANY_FILE},
    {WORKERS, "mcp", "holdfast-mcp", 0, ANY_FILE | CONNECT | FORK | SIGNAL | KEY, 0},
    {WORKERS, "records", "holdfast-records", POWER_FILES, ANY_FILE | CONNECT | FORK | SIGNAL | KEY, ANY_FILE},
    {WORKERS, "catalog", "holdfast-catalog", 0, ANY_FILE | CONNECT | FORK | SIGNAL | KEY, 0},
};

void isolation_list_workers(struct strings *names)
{
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        if (string_equal(processes[i].boundary, WORKERS))
            strings_add(names, processes[i].process);
}

static void isolation_write_attempts(struct buf *out, unsigned attempts)
{
    for (size_t i = 0; i < COUNT_OF(attempt_names); i++) {
        if (!(attempts & 1U << i))
            continue;
        if (out->len)
            buf_append_string(out, attempts >> i == 1 ? " and " : ", ");
        buf_append_string(out, attempt_names[i]);
    }
}

static void isolation_judge_process(cJSON *findings, const struct process_limits *limits, const cJSON *worked,
                                    const cJSON *control)
{
    const char *shortfall = confine_shortfall(limits->powers);
    unsigned tried = limits->refused;
    if (shortfall)
        tried &= ~limits->excused;
    /* That the launcher is hardly confined is a known gap on every system, and no news about this one. */
    if (shortfall && limits->powers != POWER_SANDBOXES)
        findings_add_lack(findings, limits->boundary, limits->process, shortfall);
    AUTO_BUF struct buf attempt = {0};
    isolation_write_attempts(&attempt, tried);
    buf_format(&attempt, " as %s%s", string_equal(limits->boundary, ROLES) ? "the " : "", limits->process);
    struct finding finding = {limits->boundary, limits->name, buf_string(&attempt), true, true};
    const char *passed = "all";
    for (size_t i = 0; i < COUNT_OF(attempt_names); i++) {
        if (!(tried & 1U << i))
            continue;
        if (!cJSON_IsFalse(json_get(worked, attempt_names[i]))) {
            finding.refused = false;
            passed = attempt_names[i];
        }
        finding.control_passed = finding.control_passed && json_true(control, attempt_names[i]);
    }
    findings_add(findings, finding, "confined: %s %s; unconfined: %s", passed, finding.refused ? "failed" : "worked",
                 finding.control_passed ? "all worked" : "one failed");
}

void isolation_judge(cJSON *findings, const char *process, const cJSON *worked, const cJSON *control)
{
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        if (!string_equal(processes[i].process, process))
            continue;
        struct error err;
        if (worked) {
            isolation_judge_process(findings, &processes[i], worked, control);
        } else {
            error_format(&err, ERROR_FAILED, "the %s process gave no answer", process);
            findings_fail(findings, processes[i].boundary, &err);
        }
    }
}
