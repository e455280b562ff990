#include "core/store/config_edit.h"

#include "core/os/file.h"
#include "core/store/config_schema.h"

#include <stdlib.h>
#include <string.h>

/* Never points an existing profile at another URL: its key would follow. */
static char *config_edit_profile_for(cJSON *json, const char *base_url)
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

static void config_edit_set_endpoint(cJSON *json, const char *provider, const char *base_url, const char *model)
{
    json_set_integer(json, "version", CONFIG_FORMAT);
    AUTO_FREE char *name = base_url ? config_edit_profile_for(json, base_url) : string_copy(provider);
    json_set_string(json, "provider", name);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "model");
    json_set_string(json, "model", model);
}

static bool config_edit_write_json(const char *path, const cJSON *json, struct error *err)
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

bool config_save_endpoint(struct config *config, const char *provider, const char *base_url, const char *model,
                          struct error *err)
{
    /* Read again, so that an edit made since the start is not lost. */
    AUTO_JSON cJSON *current = NULL;
    if (!config_read(&current, config->path, err))
        return false;
    config_edit_set_endpoint(current, provider, base_url, model);
    if (!config_edit_write_json(config->path, current, err))
        return false;
    config_edit_set_endpoint(config->json, provider, base_url, model);
    return true;
}

bool config_save_theme(const struct config *config, const char *name, struct error *err)
{
    AUTO_JSON cJSON *current = NULL;
    if (!config_read(&current, config->path, err))
        return false;
    json_set_string(current, "theme", name);
    return config_edit_write_json(config->path, current, err);
}

bool config_save_server(const struct config *config, const char *name, const cJSON *entry, struct error *err)
{
    AUTO_JSON cJSON *current = NULL;
    if (!config_read(&current, config->path, err))
        return false;
    json_set_integer(current, "version", CONFIG_FORMAT);
    cJSON *servers = json_get(current, "mcpServers");
    if (entry)
        json_set(servers ? servers : json_set(current, "mcpServers", json_new_object()), name, json_copy(entry));
    else
        cJSON_DeleteItemFromObjectCaseSensitive(servers, name);
    return config_edit_write_json(config->path, current, err);
}

static void config_edit_add_host(cJSON *json, const char *host)
{
    json_set_integer(json, "version", CONFIG_FORMAT);
    cJSON *hosts = json_get(json, "hosts");
    if (!hosts)
        hosts = json_set(json, "hosts", json_new_array());
    for (const cJSON *item = hosts->child; item; item = item->next)
        if (string_equal(item->valuestring, host))
            return;
    json_set_string(hosts, NULL, host);
}

bool config_save_host(struct config *config, const char *host, struct error *err)
{
    AUTO_JSON cJSON *current = NULL;
    if (!config_read(&current, config->path, err))
        return false;
    config_edit_add_host(current, host);
    if (!config_edit_write_json(config->path, current, err))
        return false;
    config_edit_add_host(config->json, host);
    return true;
}
