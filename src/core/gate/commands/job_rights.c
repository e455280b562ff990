#include "core/gate/commands/job_rights.h"

#include <string.h>

bool job_rights_is_below(const char *name, const char *folder)
{
    return string_starts(name, folder) && name[strlen(folder)] == '/';
}

static bool overlaps_git(const struct layout *layout, const struct place *place)
{
    struct view rest = view_of(place->name);
    for (struct view component; view_split(&rest, '/', &component);)
        if (view_is_caseless(component, ".git"))
            return true;
    AUTO_FREE char *path = string_format("%s/%s", layout->roots[0].path, place->relative);
    for (size_t i = 1; i < layout->root_count; i++) {
        const char *git = layout->roots[i].path;
        if (string_equal(git, path) || job_rights_is_below(git, path) ||
            (job_rights_is_below(path, git) && job_rights_is_below(git, layout->roots[0].path)))
            return true;
    }
    return place->root > 0;
}

static bool may_open(const struct gate *gate, const struct place *place, struct ruling *why)
{
    if (place->root == ROOT_OUTSIDE)
        return ruling_set(why, "built-in", "outside the workspace");
    if (!*place->name)
        return ruling_set(why, "built-in", "a job gets folders, never the whole workspace");
    if (overlaps_git(gate->layout, place))
        return ruling_set(why, "built-in", "a job never writes in a git directory");
    if (path_classify(&gate->rules, place->name, true, why) != PATH_ORDINARY ||
        !policy_permits_sandbox(gate->policy, TIER_DIRECT, why))
        return false;
    return gate->mode != MODE_PLAN || ruling_set(why, "built-in", "mode: plan");
}

static struct judgement unless_granted(const struct gate *gate, const struct effect *effect, const char *rule)
{
    bool granted = grants_cover(&gate->grants, effect);
    struct judgement result = {.verdict = granted ? VERDICT_ALLOW : VERDICT_ASK, .grantable = !granted};
    ruling_set(&result.why, granted ? "person" : "built-in", "%s", granted ? "grant" : rule);
    return result;
}

struct judgement job_rights_judge_folder(const struct gate *gate, const struct effect *effect)
{
    struct judgement refusal = {0};
    if (!may_open(gate, effect->place, &refusal.why))
        return refusal;
    return unless_granted(gate, effect, "a job's folder always asks");
}

struct judgement job_rights_judge_port(const struct gate *gate, const struct effect *effect)
{
    struct judgement refusal = {0};
    const struct host by_name = {.name = "localhost", .port = effect->url->host.port};
    if (!policy_permits_host(gate->policy, &effect->url->host, &refusal.why) ||
        policy_denies_host(gate->policy, &by_name, &refusal.why))
        return refusal;
    return unless_granted(gate, effect, "a published port always asks");
}

void job_rights_load_grants(struct gate *gate)
{
    AUTO_STRINGS struct strings folders = {0};
    json_strings(&folders, gate->config.json, "jobFolders");
    for (size_t i = 0; i < folders.count; i++) {
        struct view name = view_of(folders.items[i]);
        grants_add(&gate->grants, GRANT_JOB_FOLDER, view_slice(name, 0, name.len - view_ends(name, "/")));
    }
}
