#include "core/decide/policy/policy.h"

#include "core/decide/policy/layer.h"
#include "core/decide/policy/shell.h"
#include "core/decide/policy/wildcard.h"

#include <stdlib.h>
#include <string.h>

struct policy *policy_new(void)
{
    return memory_new(1, sizeof(struct policy));
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    for (size_t i = 0; i < policy->count; i++)
        layer_free(&policy->layers[i]);
    free(policy->layers);
    free(policy);
}

struct digest policy_hash(const struct policy *policy)
{
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        buf_format(&text, "%s%c%s%c%s\n", layer->name, 0, layer->base, 0, layer->digest.hex);
    }
    return digest_of(buf_view(&text));
}

bool policy_permits_mode(const struct policy *policy, enum mode mode, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        if (layer->modes_listed && !(layer->modes & 1U << mode))
            return ruling_give(why, layer->name, RULE_MODES, mode_names[mode]);
    }
    return true;
}

static const char *find_tool(const struct strings *patterns, const char *tool)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (wildcard_matches(view_of(patterns->items[i]), view_of(tool)))
            return patterns->items[i];
    return NULL;
}

bool policy_permits_tool(const struct policy *policy, const char *tool, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct layer *layer = &policy->layers[i];
        const char *denied = find_tool(&layer->tools_deny, tool);
        if (denied)
            return ruling_give(why, layer->name, RULE_TOOLS_DENY, denied);
        if (layer->tools_listed && !find_tool(&layer->tools_allow, tool))
            return ruling_give(why, layer->name, RULE_TOOLS_ALLOW, NULL);
    }
    return true;
}

/* A ruling quotes the policy and never the command, because the audit log keeps rules in full. */
static bool passes_deny(const struct layer *layer, const char *text, size_t *budget, struct ruling *why)
{
    const char *pattern = NULL;
    enum search search = expressions_search(&layer->commands_deny, text, budget, &pattern);
    if (search == SEARCH_NONE)
        return true;
    AUTO_FREE char *argument =
        string_format("%s%s", pattern, search == SEARCH_FAILED ? " (could not be decided for this line)" : "");
    return ruling_give(why, layer->name, RULE_COMMANDS_DENY, argument);
}

static const char *without_folder(const char *command)
{
    size_t start = strcspn(command, " ");
    while (start && command[start - 1] != '/')
        start--;
    return command + start;
}

static bool layer_permits_command(const struct layer *layer, const char *line, const struct strings *commands,
                                  bool understood, struct ruling *why)
{
    size_t budget = EXPRESSIONS_BUDGET;
    if (!passes_deny(layer, line, &budget, why))
        return false;
    for (size_t i = 0; i < commands->count; i++) {
        const char *command = commands->items[i];
        const char *bare = without_folder(command);
        if (!passes_deny(layer, command, &budget, why) || (bare != command && !passes_deny(layer, bare, &budget, why)))
            return false;
    }
    if (!layer->commands_listed)
        return !layer->commands_default_deny || ruling_give(why, layer->name, RULE_COMMANDS_DEFAULT_DENY, NULL);
    if (!understood || !commands->count)
        return ruling_give(why, layer->name, RULE_COMMANDS_ALLOW,
                           "only plain words, quotes, pipes and lists can be judged; leave out "
                           "redirections, variables, substitutions and unquoted wildcards");
    const char *pattern = NULL;
    for (size_t i = 0; i < commands->count; i++)
        if (expressions_search(&layer->commands_allow, commands->items[i], &budget, &pattern) != SEARCH_FOUND) {
            AUTO_FREE char *argument =
                string_format("no pattern matches command %zu of %zu in the line", i + 1, commands->count);
            return ruling_give(why, layer->name, RULE_COMMANDS_ALLOW, argument);
        }
    return true;
}

bool policy_permits_command(const struct policy *policy, const char *line, struct ruling *why)
{
    AUTO_STRINGS struct strings commands = {0};
    bool understood = shell_split(&commands, view_of(line));
    for (size_t i = 0; i < policy->count; i++)
        if (!layer_permits_command(&policy->layers[i], line, &commands, understood, why))
            return false;
    return true;
}

bool policy_permits_network(const struct policy *policy, enum network needed, struct ruling *why)
{
    for (size_t i = 0; i < policy->count; i++)
        if (policy->layers[i].network < needed)
            return ruling_give(why, policy->layers[i].name, RULE_NETWORK, network_names[policy->layers[i].network]);
    return true;
}

enum network policy_network(const struct policy *policy)
{
    enum network network = NETWORK_ON;
    for (size_t i = 0; i < policy->count; i++)
        if (policy->layers[i].network < network)
            network = policy->layers[i].network;
    return network;
}
