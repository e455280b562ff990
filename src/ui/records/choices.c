#include "ui/records/choices.h"

#include "core/store/config_edit.h"
#include "core/store/config_schema.h"

#include <stdlib.h>

/* Never points an existing profile at another URL: its key would follow. */
static char *choices_find_profile(cJSON *json, const char *base_url)
{
    cJSON *profiles = json_get(json, "providers");
    if (!profiles)
        profiles = json_set(json, "providers", json_new_object());
    for (const cJSON *profile = profiles->child; profile; profile = profile->next)
        if (json_is(profile, "baseUrl", base_url))
            return string_copy(profile->string);
    char *name = string_copy("custom");
    for (size_t serial = 2; json_get(profiles, name); serial++) {
        free(name);
        name = string_format("custom-%zu", serial);
    }
    json_set_string(json_set(profiles, name, json_new_object()), "baseUrl", base_url);
    return name;
}

bool choices_save_endpoint(const char *path, const char *provider, const char *base_url, const char *model,
                           struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!config_read(&json, path, err))
        return false;
    json_set_integer(json, "version", CONFIG_FORMAT);
    AUTO_FREE char *name = base_url ? choices_find_profile(json, base_url) : string_copy(provider);
    json_set_string(json, "provider", name);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "model");
    json_set_string(json, "model", model);
    return config_edit_write(path, json, err);
}

bool choices_save_theme(const char *path, const char *name, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!config_read(&json, path, err))
        return false;
    json_set_string(json, "theme", name);
    return config_edit_write(path, json, err);
}

bool choices_save_host(struct strings *hosts, const char *path, const char *host, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!config_read(&json, path, err))
        return false;
    json_set_integer(json, "version", CONFIG_FORMAT);
    json_strings(hosts, json, "hosts");
    if (!strings_contain(hosts, host))
        strings_add(hosts, host);
    json_set_strings(json, "hosts", hosts);
    return config_edit_write(path, json, err);
}
