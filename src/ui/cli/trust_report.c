#include "ui/cli/trust_report.h"

#include "core/os/clock.h"
#include "core/proto/names.h"
#include "core/store/proxy_variables.h"
#include "ui/cli/trust_sinks.h"
#include "ui/text/gaps.h"

enum { TRUST_FORMAT = 1, MAX_NAMES = 20 };

/* A probe tries a canary of its own. Where an opening lets the same kind of attempt through, its words say so. */
static const struct {
    const char *probe;
    const char *key;
} exceptions[] = {
    {"connect", "hosts"},
    {"connect", "--allow-host"},
    {"unix_socket", "readablePaths"},
    {"read_outside", "readablePaths"},
    {"secret_variable", "variables"},
    {"read_masked", "hide"},
    {"redirect", "hosts"},
    {"redirect", "--allow-host"},
};

static bool trust_report_is_opened_by(const cJSON *openings, const char *key)
{
    const cJSON *opening;
    cJSON_ArrayForEach(opening, openings)
        if (json_is(opening, "key", key) && !json_true(opening, "blocked"))
            return true;
    return false;
}

static void trust_report_qualify_attempt(cJSON *probe, const cJSON *openings)
{
    AUTO_BUF struct buf keys = {0};
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (json_is(probe, "name", exceptions[i].probe) && trust_report_is_opened_by(openings, exceptions[i].key))
            buf_format(&keys, "%s%s", keys.len ? " and " : "", exceptions[i].key);
    if (keys.len == 0)
        return;
    AUTO_FREE char *attempt =
        string_format("%s, except as opened by %s", json_text(probe, "attempt"), buf_string(&keys));
    json_set_string(probe, "attempt", attempt);
}

/* Names beside a boundary each opening that bears on it and that policy does not block. */
static void trust_report_add_openings(cJSON *boundary, const cJSON *openings)
{
    cJSON *opened = json_set(boundary, "opened", json_new_array());
    const cJSON *opening;
    cJSON_ArrayForEach(opening, openings)
        if (json_is(opening, "boundary", json_text(boundary, "id")) && !json_true(opening, "blocked"))
            json_set(opened, NULL, json_copy(opening));
    cJSON *probe;
    cJSON_ArrayForEach(probe, json_array(boundary, "probes"))
        trust_report_qualify_attempt(probe, openings);
}

static void trust_report_find_tracked_denied(struct buf *out, const cJSON *facts)
{
    if (json_string(facts, "tracked_unknown"))
        buf_format(out, "Whether git tracks a denied file is unknown: %s", json_text(facts, "tracked_unknown"));
    int count = 0;
    const cJSON *name;
    cJSON_ArrayForEach(name, json_array(json_get(facts, "tracked_denied"), "names"))
        if (++count <= MAX_NAMES)
            buf_format(out, "%s%s", count > 1 ? ", " : "Denied, but tracked by git, where a command can read them: ",
                       name->valuestring);
    if (count > MAX_NAMES)
        buf_format(out, " and %d more", count - MAX_NAMES);
}

static void trust_report_find_company_proxy(struct buf *out, const cJSON *facts)
{
    (void)facts;
    const struct upstream upstream = upstream_from_environment();
    (void)upstream_describe(out, &upstream);
}

/* The gaps that can be seen in one workspace or environment. Each appends nothing if it sees nothing. */
static const struct {
    const char *id;
    void (*find)(struct buf *out, const cJSON *facts);
} local_gaps[] = {{"git_history", trust_report_find_tracked_denied},
                  {"company_proxy", trust_report_find_company_proxy}};

static bool trust_report_has_mechanism(const cJSON *facts, const char *name)
{
    const cJSON *boundary;
    cJSON_ArrayForEach(boundary, json_array(facts, "boundaries"))
        if (view_starts(view_of(json_text(boundary, "mechanism")), name))
            return true;
    return false;
}

static bool trust_report_has_setting(const cJSON *facts, const char *setting)
{
    if (string_equal(setting, "macos"))
        return trust_report_has_mechanism(facts, "Seatbelt");
    if (string_equal(setting, "reduced"))
        return json_is(facts, "tier", sandbox_tier_names[TIER_REDUCED]);
    return !json_is(facts, "tier", sandbox_tier_names[TIER_TRANSACTIONS]);
}

static cJSON *trust_report_list_gaps(const cJSON *facts)
{
    cJSON *list = json_new_array();
    for (const struct gap *gap = known_gaps; gap->id; gap++) {
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_string(item, "id", gap->id);
        json_set_string(item, "text", gap->text);
        json_set_string(item, "mitigation", gap->mitigation);
        json_set_string(item, "closed_by", gap->closed_by);
        json_set_string(item, "only", gap->only);
        json_set_bool(item, "applies", !gap->only || trust_report_has_setting(facts, gap->only));
        AUTO_BUF struct buf here = {0};
        for (size_t i = 0; i < COUNT_OF(local_gaps); i++)
            if (string_equal(local_gaps[i].id, gap->id))
                local_gaps[i].find(&here, facts);
        if (here.len)
            json_set_view(item, "here", buf_view(&here));
    }
    return list;
}

cJSON *trust_report_new(const cJSON *facts, struct error *err)
{
    static const char *const passed_on[] = {"workspace", "policy", "opened", "commands_run", "boundaries", "mcp"};
    cJSON *report = json_new_object();
    json_set_integer(report, "format", TRUST_FORMAT);
    json_set_string(report, "version", HOLDFAST_VERSION);
    json_set_string(report, "ts", clock_timestamp(clock_wall_ms()).text);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        json_set(report, passed_on[i], json_copy(json_get(facts, passed_on[i])));
    cJSON *boundary;
    cJSON_ArrayForEach(boundary, json_array(report, "boundaries"))
        trust_report_add_openings(boundary, json_array(facts, "opened"));
    json_set(report, "gaps", trust_report_list_gaps(facts));
    bool offline = json_is(json_get(facts, "policy"), "network", network_names[NETWORK_OFF]);
    if (!trust_sinks_describe(json_set(report, "sinks", json_new_array()), offline, err))
        json_free_variable(&report);
    return report;
}
