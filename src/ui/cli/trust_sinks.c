#include "ui/cli/trust_sinks.h"

#include "core/decide/policy/sink.h"
#include "core/os/file.h"
#include "core/store/layers.h"
#include "core/store/policy/sinks.h"
#include "core/store/sink_folder.h"

static int64_t trust_sinks_count_cursors(const char *folder)
{
    AUTO_STRINGS struct strings names = {0};
    int64_t count = 0;
    if (folder_list(&names, folder, NULL))
        for (size_t i = 0; i < names.count; i++)
            count += names.items[i][0] != '.';
    return count;
}

static void trust_sinks_add(cJSON *list, const struct policy_sink *sink, const char *state, bool offline)
{
    AUTO_BUF struct buf destination = {0};
    AUTO_FREE char *folder = sink_folder(state, sink);
    policy_sink_write(&destination, sink);
    cJSON *item = json_set(list, NULL, json_new_object());
    json_set_string(item, "type", sink_type_names[sink->type]);
    json_set_view(item, "destination", buf_view(&destination));
    json_set_string(item, "layer", sink->layer);
    json_set_bool(item, "required", sink->required);
    json_set_bool(item, "local", policy_sink_is_local(sink));
    json_set_bool(item, "blocked", offline && !policy_sink_is_local(sink));
    json_set_integer(item, "waiting_runs", trust_sinks_count_cursors(folder));
}

/* Only the machine's layer and the user's can name a sink. */
bool trust_sinks_describe(cJSON *list, bool offline, struct error *err)
{
    CLEANUP(folders_free) struct folders folders = {0};
    struct policy *policy = policy_new();
    bool loaded = folders_find(&folders, err) && layers_load_standing(policy, &folders, err);
    for (size_t i = 0; loaded && policy_sink(policy, i); i++)
        trust_sinks_add(list, policy_sink(policy, i), folders.state, offline);
    policy_free(policy);
    return loaded;
}
