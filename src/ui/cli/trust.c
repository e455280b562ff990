#include "ui/cli/trust.h"

#include "ui/cli/cli.h"
#include "ui/text/wrap.h"

enum { WIDTH = 80 };

/* Later rows hang under the start of `text`. */
static void add_paragraph(struct lines *page, const char *label, const char *text)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    AUTO_LINE struct line line = {0};
    line_add_string(&first, STYLE(TONE_PLAIN), label);
    line_fill(&rest, STYLE(TONE_PLAIN), " ", first.cells);
    line_add_string(&line, STYLE(TONE_PLAIN), text);
    wrap_line(page, &line, &(struct wrap){.width = WIDTH, .mode = WRAP_WORDS, .first = &first, .rest = &rest});
}

static void add_heading(struct lines *page, const char *text)
{
    (void)lines_add(page);
    add_paragraph(page, "", text);
}

static void add_policy(struct lines *page, const cJSON *policy)
{
    add_heading(page, "Policy");
    add_paragraph(page, "  hash        ", json_text(policy, "hash"));
    add_paragraph(page, "  network     ", json_text(policy, "network"));
    const cJSON *layers = json_array(policy, "layers");
    if (cJSON_GetArraySize(layers) == 0)
        add_paragraph(page, "  layers      ", "none, so only the built-in rules apply");
    const cJSON *layer;
    cJSON_ArrayForEach(layer, layers) {
        AUTO_FREE char *label = string_format("  %-11s ", json_text(layer, "name"));
        add_paragraph(page, label, json_text(layer, "path"));
    }
}

static void add_sinks(struct lines *page, const cJSON *sinks)
{
    if (cJSON_GetArraySize(sinks) > 0)
        add_heading(page, "Audit sinks (Holdfast's own traffic; not probed)");
    const cJSON *sink;
    cJSON_ArrayForEach(sink, sinks) {
        AUTO_FREE char *label = string_format("  %-11s ", json_text(sink, "type"));
        AUTO_BUF struct buf text = {0};
        buf_format(&text, "%s, from the %s policy%s%s", json_text(sink, "destination"), json_text(sink, "layer"),
                   json_true(sink, "required") ? ", required" : "",
                   json_true(sink, "blocked") ? ", blocked by network: off" : "");
        if (json_integer(sink, "waiting_runs", 0) > 0)
            buf_format(&text, "; runs not yet delivered: %lld", (long long)json_integer(sink, "waiting_runs", 0));
        add_paragraph(page, label, buf_string(&text));
    }
}

static void add_probe(struct lines *page, const cJSON *probe)
{
    bool refused = json_true(probe, "refused");
    if (refused && json_true(probe, "control_passed")) {
        add_paragraph(page, "      refused: ", json_text(probe, "attempt"));
        return;
    }
    AUTO_FREE char *text = string_format("%s (%s)", json_text(probe, "attempt"), json_text(probe, "detail"));
    add_paragraph(page, refused ? "      unproven: " : "      NOT REFUSED: ", text);
}

static void add_opening(struct lines *page, const cJSON *opening)
{
    AUTO_FREE char *text = string_format("%s %s: %s", json_text(opening, "key"), json_text(opening, "value"),
                                         json_text(opening, "effect"));
    add_paragraph(page, "      opened: ", text);
}

static void add_boundary(struct lines *page, const cJSON *boundary)
{
    AUTO_FREE char *label = string_format("  %-18s %-9s ", json_text(boundary, "id"), json_text(boundary, "status"));
    const cJSON *opened = json_array(boundary, "opened");
    bool excepted = json_is(boundary, "status", "enforced") && cJSON_GetArraySize(opened) > 0;
    AUTO_FREE char *mechanism =
        string_format("%s%s", excepted ? "but for what you opened; " : "", json_text(boundary, "mechanism"));
    add_paragraph(page, label, mechanism);
    const cJSON *probes = json_array(boundary, "probes");
    if (cJSON_GetArraySize(probes) == 0)
        add_paragraph(page, "      ", json_text(boundary, "probe"));
    const cJSON *probe;
    cJSON_ArrayForEach(probe, probes)
        add_probe(page, probe);
    if (json_string(boundary, "lacks"))
        add_paragraph(page, "      but: ", json_text(boundary, "lacks"));
    const cJSON *opening;
    cJSON_ArrayForEach(opening, opened)
        add_opening(page, opening);
}

static void add_blocked_openings(struct lines *page, const cJSON *opened)
{
    bool any = false;
    const cJSON *opening;
    cJSON_ArrayForEach(opening, opened) {
        if (!json_true(opening, "blocked"))
            continue;
        if (!any)
            add_heading(page, "Opened by you, but blocked by policy");
        any = true;
        AUTO_FREE char *text = string_format("%s %s", json_text(opening, "key"), json_text(opening, "value"));
        add_paragraph(page, "  - ", text);
    }
}

static void add_servers(struct lines *page, const cJSON *mcp)
{
    const cJSON *servers = json_array(mcp, "servers");
    const cJSON *warnings = json_array(mcp, "warnings");
    if (cJSON_GetArraySize(servers) + cJSON_GetArraySize(warnings) > 0)
        add_heading(page, "MCP servers (none was started)");
    const cJSON *item;
    cJSON_ArrayForEach(item, servers) {
        AUTO_FREE char *label = string_format("  %-18s %-10s ", json_text(item, "name"), json_text(item, "state"));
        AUTO_FREE char *text = string_format("%s, pin %.12s", json_text(item, "source"),
                                             json_string(item, "pin") ? json_text(item, "pin") : "none");
        add_paragraph(page, label, text);
        add_paragraph(page, "      ", json_text(item, "confinement"));
        if (json_string(item, "detail"))
            add_paragraph(page, "      ", json_text(item, "detail"));
    }
    cJSON_ArrayForEach(item, warnings)
        add_paragraph(page, "  - ", item->valuestring);
}

static void add_gaps(struct lines *page, const cJSON *gaps)
{
    bool any_here = false;
    const cJSON *gap;
    cJSON_ArrayForEach(gap, gaps) {
        if (!json_string(gap, "here"))
            continue;
        if (!any_here)
            add_heading(page, "Gaps found here");
        any_here = true;
        add_paragraph(page, "  - ", json_text(gap, "here"));
    }
    add_heading(page, "Known gaps (--json adds what mitigates each, and what would close it)");
    cJSON_ArrayForEach(gap, gaps)
        if (json_true(gap, "applies"))
            add_paragraph(page, "  - ", json_text(gap, "text"));
    add_heading(page, "Gaps of other systems and modes, which do not apply here");
    cJSON_ArrayForEach(gap, gaps)
        if (!json_true(gap, "applies"))
            add_paragraph(page, "  - ", json_text(gap, "text"));
}

static void write_text(struct buf *out, const cJSON *report)
{
    AUTO_LINES struct lines page = {0};
    AUTO_FREE char *title = string_format("Holdfast %s in ", json_text(report, "version"));
    add_paragraph(&page, title, json_text(report, "workspace"));
    add_policy(&page, json_get(report, "policy"));
    add_sinks(&page, json_array(report, "sinks"));
    add_heading(&page, "Boundaries (each refused attempt also worked without its guard)");
    const cJSON *boundary;
    cJSON_ArrayForEach(boundary, json_array(report, "boundaries"))
        add_boundary(&page, boundary);
    if (!json_true(report, "commands_run"))
        add_heading(&page, "Commands do not run here, because the sandbox did not pass its probes.");
    add_blocked_openings(&page, json_array(report, "opened"));
    add_servers(&page, json_get(report, "mcp"));
    add_gaps(&page, json_array(report, "gaps"));
    lines_write(out, &page);
}

static bool trust_require(struct strings *unmet, struct view id, const cJSON *report, struct error *err)
{
    AUTO_BUF struct buf known = {0};
    const cJSON *boundary;
    cJSON_ArrayForEach(boundary, json_array(report, "boundaries")) {
        buf_format(&known, "%s%s", known.len ? ", " : "", json_text(boundary, "id"));
        if (!view_is(id, json_text(boundary, "id")))
            continue;
        if (!json_is(boundary, "status", boundary_status_names[BOUNDARY_ENFORCED]) &&
            !json_is(boundary, "status", boundary_status_names[BOUNDARY_BLOCKED]))
            strings_take(unmet, string_format("%.*s is %s", VIEW_ARGS(id), json_text(boundary, "status")));
        return true;
    }
    return error_set(err, ERROR_USAGE, "--require: there is no boundary \"%.*s\"; the ids are %s", VIEW_ARGS(id),
                     buf_string(&known));
}

enum status cli_trust(const struct options *options, const cJSON *report)
{
    struct error err;
    AUTO_STRINGS struct strings unmet = {0};
    for (size_t i = 0; i < options->required.count; i++)
        for (struct view rest = view_of(options->required.items[i]), id; view_split(&rest, ',', &id);)
            if (!trust_require(&unmet, view_trim(id), report, &err))
                return terminal_complain(&err);

    AUTO_BUF struct buf text = {0};
    if (options->json) {
        json_write(&text, report);
        buf_append_byte(&text, '\n');
    } else {
        write_text(&text, report);
    }
    enum status status = cli_print(STATUS_DONE, buf_view(&text));
    if (unmet.count == 0)
        return status;
    buf_free(&text);
    strings_join(&text, &unmet, ", ");
    error_format(&err, ERROR_CHECK, "--require is not met: %s", buf_string(&text));
    return terminal_complain(&err);
}
