#include "core/gate/posture/inquiry.h"

#include "core/base/utf8.h"
#include "core/gate/commands/tier.h"
#include "core/gate/files/reads.h"
#include "core/gate/settings.h"
#include "core/gate/startup.h"
#include "core/gate/state.h"
#include "core/gate/terms.h"
#include "core/store/layers.h"

#include <string.h>

/* Takes `text`. */
static void add_line(struct buf *out, char *text)
{
    AUTO_FREE char *owned = text;
    utf8_escape(out, view_of(owned), ESCAPE_LINE);
    buf_append_byte(out, '\n');
}

static void add_warnings(struct buf *out, const struct run *run)
{
    const struct policy *policy = run->policy;
    struct ruling why;
    struct error obstacle;
    if (!terms_can_be_kept(policy, &why, &obstacle))
        add_line(out, string_format("warning: a run will not start: %s", obstacle.message));
    if (policy_limit(policy, LIMIT_COST_USD, &why) > 0)
        add_line(out, string_format("warning: under %s, a run starts only if its model's price is known", why.rule));
    if (!policy_permits_sandbox(policy, tier_of(run, NULL), &why))
        add_line(out, string_format("warning: no command will run: this sandbox cannot meet %s", why.rule));
    AUTO_STRINGS struct strings paths = {0};
    policy_list_ignored_audit(&paths, policy);
    for (size_t i = 0; i < paths.count; i++)
        add_line(out, string_format("warning: %s: audit counts only in the machine and user layers", paths.items[i]));
}

static bool load_file(struct run *run, const char *file, struct error *err)
{
    const char *folder = run->options->folder;
    AUTO_FREE char *path = folder && *file != '/' ? string_format("%s/%s", folder, file) : string_copy(file);
    run->policy = policy_new();
    return layers_load_file(run->policy, "flag", path, "", err);
}

static bool check(struct buf *out, struct run *run, struct error *err)
{
    const struct strings *files = &run->options->operands;
    if (files->count > 1 || (files->count && run->options->policies.count))
        return error_set(err, ERROR_USAGE, "policy check takes one FILE, or none to check every layer");
    if (!(files->count ? load_file(run, files->items[0], err) : startup_load(run, err))) {
        err->kind = err->kind == ERROR_DENIED ? ERROR_CHECK : err->kind;
        return false;
    }
    AUTO_JSON cJSON *layers = policy_describe_layers(run->policy);
    const cJSON *layer = NULL;
    cJSON_ArrayForEach(layer, layers) {
        const char *path = json_text(layer, "path");
        add_line(out, files->count ? string_format("%s: valid", path)
                                   : string_format("%s: valid (%s layer)", path, json_text(layer, "name")));
    }
    if (!layers->child)
        buf_append_string(out, "No policy file applies here. holdfast policy init PRESET writes one.\n");
    else if (!files->count)
        buf_format(out, "hash: %s\n", policy_hash(run->policy).hex);
    add_warnings(out, run);
    return true;
}

static void add_judgement(struct buf *out, const char *what, const struct judgement *judgement)
{
    add_line(out, string_format("%s: %s", verdict_names[judgement->verdict], what));
    add_line(out, string_format("rule: %s", judgement->why.rule));
    add_line(out, string_format("layer: %s", judgement->why.layer));
}

static bool explain_effect(struct buf *out, const struct run *run, const struct effect *effect)
{
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, effect);
    struct judgement judgement = actions_foresee(run_actions(run), effect);
    add_judgement(out, buf_string(&what), &judgement);
    return true;
}

/* The person's path starts from the folder that they are in, and a tool's from the work tree. */
static bool resolve(struct run *run, struct place *place, const char *path, struct error *err)
{
    const char *start = run->layout->start;
    AUTO_FREE char *full = *start && *path != '/' ? string_format("%s/%s", start, path) : string_copy(path);
    return reads_resolve(run, place, full, true, err);
}

static bool explain_read(struct buf *out, struct run *run, const char *path, struct error *err)
{
    AUTO_PLACE struct place place = {0};
    return resolve(run, &place, path, err) &&
           explain_effect(out, run, &(struct effect){.kind = EFFECT_READ, .place = &place});
}

static bool explain_write(struct buf *out, struct run *run, const char *path, struct error *err)
{
    AUTO_PLACE struct place place = {0};
    if (!resolve(run, &place, path, err))
        return false;
    struct change change = {.place = place, .after.kind = NODE_FILE};
    if (place.root != ROOT_OUTSIDE && path_classify(&run->rules, place.name, place.folder, NULL) != PATH_DENIED &&
        !run->parts->workspace->examine(run->workspace, &change.before, &place, err))
        return false;
    return explain_effect(out, run, &(struct effect){.kind = EFFECT_WRITE, .place = &place, .change = &change});
}

static bool explain_command(struct buf *out, struct run *run, const char *line, struct error *err)
{
    (void)err;
    return explain_effect(out, run, &(struct effect){.kind = EFFECT_EXECUTE, .text = line});
}

static bool explain_host(struct buf *out, struct run *run, const char *host, struct error *err)
{
    AUTO_FREE char *text = string_format("%s%s", strstr(host, "://") ? "" : "https://", host);
    AUTO_URL struct url url = {0};
    if (!url_parse(&url, view_of(text), err))
        return error_set(err, ERROR_USAGE, "that is no host: %s", err->message);
    return explain_effect(out, run, &(struct effect){.kind = EFFECT_HTTP, .url = &url});
}

static bool explain_tool(struct buf *out, struct run *run, const char *tool, struct error *err)
{
    (void)err;
    struct judgement judgement = {.why = {"no rule forbids it", "built-in"}};
    judgement.verdict = policy_permits_tool(run->policy, tool, &judgement.why) ? VERDICT_ALLOW : VERDICT_DENY;
    AUTO_FREE char *what = string_format("the tool %s", tool);
    add_judgement(out, what, &judgement);
    return true;
}

static const struct {
    const char *name;
    bool (*explain)(struct buf *out, struct run *run, const char *value, struct error *err);
} kinds[] = {
    {"read", explain_read}, {"write", explain_write}, {"command", explain_command},
    {"host", explain_host}, {"tool", explain_tool},
};

static bool choose_mode(struct run *run, struct error *err)
{
    struct ruling why;
    run->mode = settings_first_mode(run);
    return terms_permit_mode(run, run->mode, &why) ||
           error_set(err, ERROR_DENIED, "the %s policy does not permit %s mode (%s)", why.layer, mode_names[run->mode],
                     why.rule);
}

static bool explain(struct buf *out, struct run *run, struct error *err)
{
    const struct strings *words = &run->options->operands;
    for (size_t i = 0; i < COUNT_OF(kinds) && words->count == 2 && *words->items[1]; i++)
        if (string_equal(words->items[0], kinds[i].name))
            return startup_load(run, err) && choose_mode(run, err) && kinds[i].explain(out, run, words->items[1], err);
    return error_set(err, ERROR_USAGE,
                     "policy explain takes read, write, command, host or tool, and then one value; quote a command");
}

bool inquiry_answer(struct buf *out, const struct gate_parts *parts, struct error *err)
{
    struct run run = {.parts = parts, .options = parts->options};
    if (!loop_open(&run.loop, err))
        return false;
    startup_begin(&run);
    bool answered = run.options->command == COMMAND_POLICY_CHECK ? check(out, &run, err) : explain(out, &run, err);
    startup_close(&run);
    loop_close(run.loop);
    return answered;
}
