#include "core/store/choices.h"

#include "core/base/json_pretty.h"
#include "core/os/file.h"
#include "core/store/config.h"
#include "core/store/config_file.h"
#include "core/store/config_schema.h"

#include <stdlib.h>
#include <string.h>

/* Replaces the file. It refuses content that would be invalid. */
static bool choices_write(const char *path, const cJSON *json, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    struct error cause = {0};
    json_write_pretty(&text, json);
    if (!view_ends(buf_view(&text), "\n"))
        buf_append_byte(&text, '\n');
    if (!config_validate(buf_view(&text), &cause))
        return error_set(err, ERROR_USAGE, "%s was not changed, because it would be invalid at %s", path,
                         cause.message);
    /* A config that is a link into a dotfiles folder stays one. */
    AUTO_FREE char *target = realpath(path, NULL);
    AUTO_FREE char *folder = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    return folder_create(folder, err) && file_replace(target ? target : path, buf_view(&text), 0600, err);
}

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
    return choices_write(path, json, err);
}

bool choices_save_theme(const char *path, const char *name, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!config_read(&json, path, err))
        return false;
    json_set_string(json, "theme", name);
    return choices_write(path, json, err);
}

bool choices_save_host(const char *path, const char *host, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!config_read(&json, path, err))
        return false;
    json_set_integer(json, "version", CONFIG_FORMAT);
    AUTO_STRINGS struct strings hosts = {0};
    json_strings(&hosts, json, "hosts");
    if (!strings_contain(&hosts, host))
        strings_add(&hosts, host);
    json_set_strings(json, "hosts", &hosts);
    return choices_write(path, json, err);
}

bool choices_save_server(const char *path, const char *name, const cJSON *entry, struct error *err)
{
    AUTO_JSON cJSON *current = NULL;
    if (!config_read(&current, path, err))
        return false;
    json_set_integer(current, "version", CONFIG_FORMAT);
    cJSON *servers = json_get(current, "mcpServers");
    if (entry)
        json_set(servers ? servers : json_set(current, "mcpServers", json_new_object()), name, json_copy(entry));
    else
        cJSON_DeleteItemFromObjectCaseSensitive(servers, name);
    return choices_write(path, current, err);
}
