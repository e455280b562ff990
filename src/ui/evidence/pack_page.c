#include "ui/evidence/pack_page.h"

#include "ui/evidence/account_page.h"

#include <inttypes.h>

enum { MAX_KEYS = 400 }; /* more than 64 MCP servers and all other openings can have */

#define COLUMNS(...) ((const struct page_column[PAGE_MAX_COLUMNS]){__VA_ARGS__})

static const struct {
    const char *count;
    const char *text;
} caveats[] = {
    {"unsealed", "records after the last seal of a run that was live, killed or cut short"},
    {"direct", "changes made directly by allowed commands, and not judged one by one"},
    {"recovered", "changes left by a run that died, whose log holds their decision"},
};

void pack_page_write_runs(struct page *page, const cJSON *findings)
{
    const cJSON *runs = json_array(findings, "runs");
    page_heading(page, 2, "Runs");
    page_table(page, runs,
               COLUMNS({"Run", "run_id"}, {"Records", "records"}, {"Seals", "seals"}, {"Closed", "closed"},
                       {"Effects traced", "effects"}, {"Verdicts redone", "verdicts"}, {"Workspace", "workspace"}));
    for (const cJSON *run = runs->child; run; run = run->next) {
        if (!json_true(run, "closed")) {
            AUTO_FREE char *text =
                string_format("%s has no final seal, so its end is unknown.", json_text(run, "run_id"));
            page_paragraph(page, text);
        }
        for (size_t i = 0; i < COUNT_OF(caveats); i++) {
            int64_t count = json_integer(run, caveats[i].count, 0);
            AUTO_FREE char *text =
                string_format("%s, %s: %" PRId64 ".", json_text(run, "run_id"), caveats[i].text, count);
            if (count)
                page_paragraph(page, text);
        }
    }
}

static void write_conditions(struct page *page, const cJSON *runs)
{
    AUTO_JSON cJSON *rows = json_new_array();
    for (const cJSON *run = runs->child; run; run = run->next) {
        AUTO_STRINGS struct strings keys = {0};
        AUTO_BUF struct buf opened = {0};
        const cJSON *opening;
        cJSON_ArrayForEach(opening, json_array(run, "opened"))
            if (keys.count < MAX_KEYS && !json_true(opening, "blocked") &&
                !strings_contain(&keys, json_text(opening, "key")))
                strings_add(&keys, json_text(opening, "key"));
        strings_join(&opened, &keys, ", ");
        if (keys.count == 0)
            buf_append_string(&opened, json_get(run, "opened") ? "nothing" : "not recorded");
        static const char *const copied[] = {"run_id", "commands", "network", "sinks"};
        cJSON *row = json_set(rows, NULL, json_new_object());
        for (size_t i = 0; i < COUNT_OF(copied); i++)
            json_set_string(row, copied[i], json_text(run, copied[i]));
        json_set_view(row, "opened", buf_view(&opened));
    }
    page_heading(page, 2, "What each run had");
    page_table(page, rows,
               COLUMNS({"Run", "run_id"}, {"Commands", "commands"}, {"Network", "network"},
                       {"Sinks in its policy", "sinks"}, {"Opened by the user", "opened"}));
}

static void write_controls(struct page *page, const cJSON *findings)
{
    const cJSON *controls = json_array(findings, "controls");
    size_t backed = 0;
    for (const cJSON *control = controls->child; control; control = control->next)
        backed += json_is(control, "status", "backed");
    AUTO_FREE char *text =
        string_format("%zu of %d are backed: this pack's runs hold evidence that bears on them. That does "
                      "not show compliance.",
                      backed, cJSON_GetArraySize(controls));
    page_heading(page, 2, "Controls");
    page_paragraph(page, text);
    int64_t overclaimed = json_integer(findings, "overclaimed", 0);
    AUTO_FREE char *correction = string_format("An earlier Holdfast wrote this pack, and called %" PRId64
                                               " more backed because of the probes or the "
                                               "policy at export. Its runs do not back those.",
                                               overclaimed);
    if (overclaimed > 0)
        page_paragraph(page, correction);
    if (page->html)
        page_table(page, controls,
                   COLUMNS({"Framework", "framework"}, {"Control", "id"}, {"Title", "title"}, {"Status", "status"},
                           {"Evidence", "evidence"}));
}

static void write_boundaries(struct page *page, const cJSON *trust)
{
    const cJSON *boundaries = json_array(trust, "boundaries");
    AUTO_JSON cJSON *rows = json_new_array();
    for (const cJSON *boundary = boundaries->child; boundary; boundary = boundary->next) {
        const cJSON *probes = json_array(boundary, "probes");
        for (const cJSON *probe = probes ? probes->child : NULL; probe; probe = probe->next) {
            cJSON *row = json_set(rows, NULL, json_new_object());
            json_set_string(row, "id", json_text(boundary, "id"));
            json_set_string(row, "attempt", json_text(probe, "attempt"));
            json_set_bool(row, "refused", json_true(probe, "refused"));
            json_set_bool(row, "control_passed", json_true(probe, "control_passed"));
            json_set_string(row, "detail", json_text(probe, "detail"));
            json_set_bool(row, "alert", !json_true(probe, "refused") || !json_true(probe, "control_passed"));
        }
    }
    page_heading(page, 2, "Boundaries, probed at export");
    page_paragraph(
        page, "This is the exporting machine as it was then. A run may have had other settings: see its own section.");
    page_table(page, boundaries,
               COLUMNS({"Boundary", "id"}, {"Status", "status"}, {"Mechanism", "mechanism"}, {"But", "lacks"}));
    page_heading(page, 3, "Opened by the user at export");
    account_page_write_openings(page, json_array(trust, "opened"));
    page_heading(page, 3, "Probes");
    page_table(page, rows,
               COLUMNS({"Boundary", "id"}, {"Attempt", "attempt"}, {"Refused", "refused"},
                       {"Worked unguarded", "control_passed"}, {"Detail", "detail"}));
}

/* Where the exporting installation can send data, besides the model's endpoint. */
static void write_peers(struct page *page, const cJSON *trust)
{
    page_heading(page, 2, "Audit sinks at export");
    page_table(page, json_array(trust, "sinks"),
               COLUMNS({"Type", "type"}, {"Destination", "destination"}, {"Layer", "layer"}, {"Required", "required"},
                       {"Blocked", "blocked"}, {"Runs not delivered", "waiting_runs"}));
    page_heading(page, 2, "MCP servers at export");
    page_table(page, json_array(json_get(trust, "mcp"), "servers"),
               COLUMNS({"Name", "name"}, {"Source", "source"}, {"State", "state"}, {"Confinement", "confinement"},
                       {"Pin", "pin"}));
}

static void write_gaps(struct page *page, const cJSON *gaps, const cJSON *settings)
{
    AUTO_JSON cJSON *of_runs = json_new_array();
    AUTO_JSON cJSON *found = json_new_array();
    AUTO_JSON cJSON *applying = json_new_array();
    AUTO_JSON cJSON *others = json_new_array();
    for (const cJSON *gap = gaps->child; gap; gap = gap->next) {
        cJSON *list = json_true(gap, "applies") ? applying : others;
        if (json_true(settings, json_text(gap, "only")))
            list = of_runs;
        json_set(json_string(gap, "here") ? found : list, NULL, json_copy(gap));
    }
    const struct page_column *columns = COLUMNS({"Found", "here"}, {"Gap", "text"}, {"Mitigation", "mitigation"});
    page_heading(page, 2, "Known gaps");
    page_heading(page, 3, "Of a system or mode that a run in this pack had");
    page_table(page, of_runs, columns);
    page_heading(page, 3, "Found at export");
    page_table(page, found, columns);
    page_heading(page, 3, "Others that apply to the exporting machine");
    page_table(page, applying, columns);
    page_heading(page, 3, "Of other systems and modes");
    page_table(page, others, columns);
}

static void write_policies(struct page *page, const cJSON *findings)
{
    const char *present = json_text(json_get(json_get(findings, "trust"), "policy"), "hash");
    page_heading(page, 2, "Policies");
    for (const cJSON *policy = json_get(findings, "policies")->child; policy; policy = policy->next) {
        AUTO_FREE char *title =
            string_format("%s%s", policy->string, string_equal(policy->string, present) ? " (at export)" : "");
        page_heading(page, 3, title);
        if (!policy->child)
            page_paragraph(page, "No layers: only the built-in rules apply.");
        for (const cJSON *layer = policy->child; layer; layer = layer->next) {
            AUTO_FREE char *name = string_format("%s: %s", json_text(layer, "name"), json_text(layer, "path"));
            page_paragraph(page, name);
            page_listing(page, json_text(layer, "text"));
        }
    }
}

static void write_program(struct page *page, const cJSON *program)
{
    static const struct page_column facts[] = {{"Version", "version"}, {"SHA-256", "sha256"}};
    page_heading(page, 2, "Program at export");
    page_facts(page, program, facts, COUNT_OF(facts));
    page_table(page, json_array(program, "helpers"), COLUMNS({"Helper", "name"}, {"SHA-256", "sha256"}));
    page_table(page, json_array(program, "libraries"), COLUMNS({"Library", "name"}, {"Built against", "version"}));
}

void pack_page_write(struct page *page, const cJSON *findings)
{
    static const struct page_column facts[] = {{"Created", "created"}, {"Key", "key_id"}};
    const cJSON *runs = json_array(findings, "runs");
    page_begin(page, "Holdfast Evidence Pack");
    page_verdict(page, true, "The pack verifies: signature, chains, seals, decisions and verdicts.");
    if (json_true(findings, "signer_established"))
        page_verdict(page, true, "The signer is the holder of the given key.");
    else
        page_verdict(page, false,
                     "The signer is not established: anyone can make a key. Get the public key another way, and give "
                     "it to holdfast evidence verify --key.");
    page_facts(page, findings, facts, COUNT_OF(facts));
    if (page->html)
        page_paragraph(page, "This page is not signed. To rely on it, make it yourself from the pack, with holdfast "
                             "evidence verify PACK --key PEM --html PAGE.");
    page_contents(page);
    pack_page_write_runs(page, findings);
    page_paragraph(page, "The exporter chose these runs. A pack does not show what other runs there were.");
    write_conditions(page, runs);
    write_controls(page, findings);
    if (!page->html)
        return;
    const cJSON *trust = json_get(findings, "trust");
    write_boundaries(page, trust);
    write_peers(page, trust);
    write_gaps(page, json_array(trust, "gaps"), json_get(findings, "settings"));
    write_policies(page, findings);
    write_program(page, json_get(findings, "program"));
    for (const cJSON *run = runs->child; run; run = run->next) {
        AUTO_FREE char *title = string_format("Run %s", json_text(run, "run_id"));
        page_heading(page, 2, title);
        account_page_write(page, json_get(run, "account"), 3);
    }
    page_end(page);
}
