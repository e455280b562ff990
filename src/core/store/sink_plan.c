#include "core/store/sink_plan.h"

#include "core/decide/policy/sink.h"
#include "core/proto/fields.h"
#include "core/store/credentials.h"
#include "core/store/policy/sinks.h"
#include "core/store/sink_folder.h"

static void sink_plan_add_secret(void *secrets, const char *name, struct view value)
{
    json_set_view(secrets, name, value);
}

static void sink_plan_describe(cJSON *item, const struct policy *policy, const struct policy_sink *sink)
{
    struct ruling why;
    AUTO_FREE char *name = policy_sink_name(sink);
    json_set_string(item, "name", name);
    json_set_string(item, "by", sink->layer);
    json_set_integer(item, "type", sink->type);
    json_set_string(item, "url", sink->address);
    json_set_string(item, "header", sink->header);
    json_set_string(item, "variable", sink->header_variable);
    json_set_bool(item, "required", sink->required);
    if (!policy_permits_sink(policy, sink, &why)) {
        json_set_string(item, "layer", why.layer);
        json_set_string(item, "forbidden_by", why.rule);
    }
}

bool sink_plan_write(struct message *plan, const struct policy *policy, const struct config *config,
                     const struct folders *folders, const char *run_id, struct error *err)
{
    json_set_string(plan->json, "run_id", run_id);
    cJSON *sinks = json_set(plan->json, "sinks", json_new_array());
    cJSON *secrets = json_set(plan->json, "secrets", json_new_object());
    field_add(&plan->body, view_of(folders->audit));
    const struct policy_sink *sink;
    for (size_t i = 0; (sink = policy_sink(policy, i)); i++) {
        sink_plan_describe(json_set(sinks, NULL, json_new_object()), policy, sink);
        AUTO_FREE char *folder = sink_folder(folders->state, sink);
        sink_folder_add_run(folder, run_id);
        field_add(&plan->body, view_of(folder));
        field_add(&plan->body, view_of(sink->path));
        if (sink->header_variable &&
            !credentials_visit_variable(config, sink->header_variable, sink_plan_add_secret, secrets, err))
            return false;
    }
    struct ruling why;
    struct error refusal;
    if (!policy_sinks_are_reachable(policy, &why, &refusal)) {
        cJSON *unreachable = json_set(plan->json, "unreachable", json_new_object());
        json_set_string(unreachable, "layer", why.layer);
        json_set_string(unreachable, "rule", why.rule);
        message_set_error(unreachable, &refusal);
    }
    return true;
}
