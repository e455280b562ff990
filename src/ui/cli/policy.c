#include "ui/cli/policy.h"

#include "core/base/utf8.h"
#include "core/decide/policy/sinks.h"
#include "core/proto/effect.h"
#include "core/store/layers.h"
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

/* Gives the operands as the gate takes them: the kind of an effect, and its path, command line or URL. A tool is no
 * effect, so for that it gives none. */
static bool cli_policy_parse_question(struct strings *question, const struct strings *words, struct error *err)
{
    static const char *const names[] = {"read", "write", "command", "host", "tool", NULL};
    static const enum effect_kind kinds[] = {EFFECT_READ, EFFECT_WRITE, EFFECT_EXECUTE, EFFECT_HTTP, EFFECT_NONE};
    if (words->count != 2 || !*words->items[1] || name_index(names, words->items[0]) < 0)
        return error_set(
            err, ERROR_USAGE,
            "policy explain takes read, write, command, host or tool, and then one value; quote a command");
    enum effect_kind kind = kinds[name_index(names, words->items[0])];
    if (kind == EFFECT_NONE)
        return true;
    const char *value = words->items[1];
    strings_add(question, effect_kind_name(kind));
    strings_take(question,
                 string_format("%s%s", kind == EFFECT_HTTP && !strstr(value, "://") ? "https://" : "", value));
    AUTO_URL struct url url = {0};
    return kind != EFFECT_HTTP || url_parse(&url, view_of(question->items[1]), err) ||
           error_set(err, ERROR_USAGE, "that is no host: %s", err->message);
}

static void cli_policy_add_judgement(struct buf *out, const char *verdict, const char *what, const char *rule,
                                     const char *layer)
{
    cli_policy_add_line(out, string_format("%s: %s", verdict, what));
    cli_policy_add_line(out, string_format("rule: %s", rule));
    cli_policy_add_line(out, string_format("layer: %s", layer));
}

static bool cli_policy_explain_tool(struct buf *out, const char *tool, const struct options *options,
                                    const struct message *answer, struct error *err)
{
    struct policy *policy = policy_new();
    bool loaded = cli_policy_load(policy, options, answer, err);
    struct ruling why = {.rule = "no rule forbids it", .layer = "built-in"};
    enum verdict verdict = loaded && policy_permits_tool(policy, tool, &why) ? VERDICT_ALLOW : VERDICT_DENY;
    AUTO_FREE char *what = string_format("the tool %s", tool);
    cli_policy_add_judgement(out, verdict_names[verdict], what, why.rule, why.layer);
    policy_free(policy);
    return loaded;
}

enum status cli_policy_explain(const struct options *options)
{
    AUTO_STRINGS struct strings question = {0};
    AUTO_MESSAGE struct message answer = {0};
    struct error err;
    if (!cli_policy_parse_question(&question, &options->operands, &err))
        return terminal_complain(&err);
    struct options asking = *options;
    asking.operands = question;
    if (!gate_program_ask(&answer, &asking, &err))
        return terminal_complain(&err);
    AUTO_BUF struct buf text = {0};
    const cJSON *json = answer.json;
    if (question.count)
        cli_policy_add_judgement(&text, json_text(json, "verdict"), json_text(json, "what"), json_text(json, "rule"),
                                 json_text(json, "layer"));
    else if (!cli_policy_explain_tool(&text, options->operands.items[1], &asking, &answer, &err))
        return terminal_complain(&err);
    return cli_print(STATUS_DONE, buf_view(&text));
}
