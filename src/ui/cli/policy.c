#include "ui/cli/policy.h"

#include "core/base/escape.h"
#include "core/decide/explanation.h"
#include "core/decide/policy/contents.h"
#include "core/store/layers.h"
#include "core/store/policy/sinks.h"
#include "ui/cli/cli.h"
#include "ui/cli/gate_program.h"

#include <stdlib.h>
#include <string.h>

/* Takes `text`, and makes it safe on a terminal. */
static void cli_policy_add_line(struct buf *out, char *text)
{
    AUTO_FREE char *owned = text;
    utf8_escape(out, view_of(owned), ESCAPE_LINE);
    buf_append_byte(out, '\n');
}

static void cli_policy_add_layers(struct buf *out, const struct policy *policy, bool one_file)
{
    AUTO_JSON cJSON *layers = policy_describe_layers(policy);
    const cJSON *layer = NULL;
    cJSON_ArrayForEach(layer, layers) {
        const char *path = json_text(layer, "path");
        if (one_file)
            cli_policy_add_line(out, string_format("%s: valid", path));
        else
            cli_policy_add_line(out, string_format("%s: valid (%s layer)", path, json_text(layer, "name")));
    }
    if (!layers->child)
        buf_append_string(out, "No policy file applies here. holdfast policy init PRESET writes one.\n");
    else if (!one_file)
        buf_format(out, "hash: %s\n", policy_hash(policy).hex);
}

static void cli_policy_add_warnings(struct buf *out, const struct policy *policy, const char *tier)
{
    struct ruling why;
    struct error obstacle;
    if (!policy_sinks_are_reachable(policy, &why, &obstacle))
        cli_policy_add_line(out, string_format("warning: a run will not start: %s", obstacle.message));
    if (policy_limit(policy, LIMIT_COST_USD, &why) > 0)
        cli_policy_add_line(
            out, string_format("warning: under %s, a run starts only if its model's price is known", why.rule));
    if (!policy_permits_sandbox(policy, (enum sandbox_tier)name_index(sandbox_tier_names, tier), &why))
        cli_policy_add_line(out, string_format("warning: no command will run: this sandbox cannot meet %s", why.rule));
    AUTO_STRINGS struct strings paths = {0};
    policy_list_ignored_audit(&paths, policy);
    for (size_t i = 0; i < paths.count; i++)
        cli_policy_add_line(
            out, string_format("warning: %s: audit counts only in the machine and user layers", paths.items[i]));
}

/* The gate's answer has the work tree's path and the starting folder as its body, with a NUL between them. */
static bool cli_policy_load(struct policy *policy, const struct options *options, const struct message *answer,
                            struct error *err)
{
    if (options->operands.count) {
        AUTO_FREE char *path = cli_locate(options, options->operands.items[0]);
        return layers_load_file(policy, "flag", path, "", err);
    }
    const char *root = buf_string(&answer->body);
    AUTO_FREE char *start = view_copy(view_from(buf_view(&answer->body), size_min(strlen(root) + 1, answer->body.len)));
    const struct layout layout = {.roots = {{.path = root}}, .root_count = 1, .start = start};
    CLEANUP(folders_free) struct folders folders = {0};
    return folders_find(&folders, err) && layers_load(policy, &folders, &layout, &options->policies, err);
}

enum status cli_policy_check(const struct options *options)
{
    const struct strings *files = &options->operands;
    if (files->count > 1 || (files->count && options->policies.count))
        return terminal_complain(
            &(struct error){ERROR_USAGE, "policy check takes one FILE, or none to check every layer"});
    AUTO_MESSAGE struct message answer = {0};
    AUTO_BUF struct buf text = {0};
    struct error err;
    struct policy *policy = policy_new();
    bool valid = gate_program_ask(&answer, options, &err) && cli_policy_load(policy, options, &answer, &err);
    if (valid) {
        cli_policy_add_layers(&text, policy, files->count > 0);
        cli_policy_add_warnings(&text, policy, json_text(answer.json, "tier"));
    } else if (err.kind == ERROR_DENIED) {
        err.kind = ERROR_CHECK;
    }
    policy_free(policy);
    return valid ? cli_print(STATUS_DONE, buf_view(&text)) : terminal_complain(&err);
}

enum question { ABOUT_READ, ABOUT_WRITE, ABOUT_COMMAND, ABOUT_HOST, ABOUT_TOOL };

/* A run starts with a grant for each host that the person has opened. */
static void cli_policy_add_grants(struct grants *grants, const cJSON *openings)
{
    const cJSON *opening;
    cJSON_ArrayForEach(opening, openings) {
        struct host host;
        AUTO_BUF struct buf subject = {0};
        if (!(json_is(opening, "key", "hosts") || json_is(opening, "key", "--allow-host")) ||
            !host_parse(&host, view_of(json_text(opening, "value")), NULL))
            continue;
        host_write(&subject, &host);
        grants_add(grants, GRANT_HOST, buf_view(&subject));
    }
}

/* `answer` has the gate's facts. No path comes here, so the judge needs no rules for paths. */
static cJSON *cli_policy_judge(const struct policy *policy, const cJSON *answer, enum question question,
                               const char *value, struct error *err)
{
    if (question == ABOUT_TOOL)
        return explanation_of_tool(policy, value);
    AUTO_GRANTS struct grants grants = {0};
    cli_policy_add_grants(&grants, json_array(answer, "opened"));
    const struct facts facts = {.policy = policy,
                                .grants = &grants,
                                .mode = (enum mode)name_index(mode_names, json_text(answer, "mode")),
                                .tier = (enum sandbox_tier)name_index(sandbox_tier_names, json_text(answer, "tier"))};
    if (question == ABOUT_COMMAND)
        return explanation_of_effect(&facts, &(struct effect){.kind = EFFECT_EXECUTE, .text = value});
    AUTO_FREE char *text = string_format("%s%s", strstr(value, "://") ? "" : "https://", value);
    AUTO_URL struct url url = {0};
    if (url_parse(&url, view_of(text), err))
        return explanation_of_effect(&facts, &(struct effect){.kind = EFFECT_HTTP, .url = &url});
    error_format(err, ERROR_USAGE, "that is no host: %s", err->message);
    return NULL;
}

/* A path is judged in the tree worker, which has the rules for it. All else is judged here. */
static cJSON *cli_policy_ask(const struct options *options, enum question question, struct error *err)
{
    struct options asking = *options;
    if (question != ABOUT_READ && question != ABOUT_WRITE)
        asking.operands = (struct strings){0};
    AUTO_MESSAGE struct message answer = {0};
    if (!gate_program_ask(&answer, &asking, err))
        return NULL;
    if (asking.operands.count) {
        cJSON *judgement = json_copy(json_get(answer.json, "judgement"));
        json_set_bool(judgement, "drafted",
                      question == ABOUT_WRITE && json_is(judgement, "verdict", "ask") &&
                          json_is(answer.json, "mode", mode_names[MODE_DRAFT]) &&
                          json_is(answer.json, "tier", sandbox_tier_names[TIER_TRANSACTIONS]));
        return judgement;
    }
    struct policy *policy = policy_new();
    cJSON *judgement = NULL;
    if (cli_policy_load(policy, &asking, &answer, err))
        judgement = cli_policy_judge(policy, answer.json, question, options->operands.items[1], err);
    policy_free(policy);
    return judgement;
}

enum status cli_policy_explain(const struct options *options)
{
    static const char *const questions[] = {"read", "write", "command", "host", "tool", NULL};
    const struct strings *words = &options->operands;
    if (words->count != 2 || !*words->items[1] || name_index(questions, words->items[0]) < 0)
        return terminal_complain(&(struct error){
            ERROR_USAGE,
            "policy explain takes read, write, command, host or tool, and then one value; quote a command"});
    struct error err;
    AUTO_JSON cJSON *judgement = cli_policy_ask(options, (enum question)name_index(questions, words->items[0]), &err);
    if (!judgement)
        return terminal_complain(&err);
    AUTO_BUF struct buf text = {0};
    cli_policy_add_line(&text, string_format("%s: %s", json_text(judgement, "verdict"), json_text(judgement, "what")));
    cli_policy_add_line(&text, string_format("rule: %s", json_text(judgement, "rule")));
    cli_policy_add_line(&text, string_format("layer: %s", json_text(judgement, "layer")));
    enum status status = cli_print(STATUS_DONE, buf_view(&text));
    if (json_true(judgement, "drafted"))
        (void)terminal_complain(&(struct error){
            ERROR_FAILED, "in draft mode the change goes into the draft unasked, and it is landing it that asks"});
    return status;
}
