#include "core/store/launcher_setup.h"

#include "core/base/digest.h"
#include "core/os/process.h"
#include "core/proto/fields.h"
#include "core/proto/launch.h"
#include "core/proto/launch_variables.h"
#include "core/store/layer_place.h"

void launcher_setup_write(struct message *reply, const struct folders *folders, const struct config *config,
                          struct view root)
{
    struct digest workspace = digest_of(root);
    AUTO_FREE char *caches = string_format("%s/%.32s", folders->caches, workspace.hex);
    field_add(&reply->body, view_of(caches));

    AUTO_STRINGS struct strings environment = {0};
    process_pick_variables(&environment, launch_inherited_variables);
    process_pick_variables(&environment, launch_consulted_variables);
    launch_add_list(&reply->body, &environment);

    AUTO_FREE char *path = view_copy(root);
    CLEANUP(layer_place_free) struct layer_place place = {0};
    layer_place_choose(&place, folders, config, path);
    AUTO_STRINGS struct strings own = {0};
    strings_add(&own, folders->config);
    strings_add(&own, folders->state);
    if (place.path)
        strings_add(&own, place.path);
    launch_add_list(&reply->body, &own);
    launch_add_list(&reply->body, &config->readable);

    /* These stay out of the launcher's own environment, where one such as LD_LIBRARY_PATH could lead it to load what a
     * command wrote. */
    AUTO_STRINGS struct strings passed = {0};
    for (size_t i = 0; i < config->variables.count; i++)
        process_pick_variables(&passed, config->variables.items[i]);
    launch_add_list(&reply->body, &passed);

    cJSON *order = json_set(reply->json, "open", message_new("open"));
    json_set_string(order, "obstacle", place.path ? NULL : place.reason);
    json_set_bool(order, "direct", config->direct_sandbox);
    json_set_bool(order, "reduced", sandbox_kind_of(config->reduced_sandbox)->best_tier == TIER_REDUCED);
}
