#include "core/store/config.h"

#include "core/base/encoding.h"
#include "core/decide/policy/compose.h"
#include "core/os/file.h"
#include "core/store/config_schema.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_CONFIG_BYTES MIB(1)

static bool parse(cJSON **json, struct view bytes, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (!encoding_to_utf8(&text, bytes, err))
        return false;
    if (view_trim(buf_view(&text)).len == 0)
        return error_set(err, ERROR_USAGE, "the file is empty; remove it, or write {} for the defaults");
    return config_validate(buf_view(&text), err) && json_parse_object(json, buf_view(&text), err);
}

static bool read_json(cJSON **json, const char *path, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    struct error cause = {0};
    struct stat link;
    if (!file_read(&bytes, path, MAX_CONFIG_BYTES, &cause)) {
        /* A link to nothing is a mistake, where no file at all is not. */
        if (cause.kind != ERROR_NOT_FOUND || lstat(path, &link) == 0)
            return error_set(err, ERROR_USAGE, "%s", cause.message);
        buf_append_string(&bytes, "{}");
    }
    return parse(json, buf_view(&bytes), &cause) || error_set(err, ERROR_USAGE, "%s: %s", path, cause.message);
}

void config_blame_server(const struct config *config, const char *name, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf text = {0};
    error_format(err, ERROR_USAGE, "mcpServers: \"%s\": %s", name, err->message);
    if (file_read(&bytes, config->path, MAX_CONFIG_BYTES, NULL) && encoding_to_utf8(&text, buf_view(&bytes), NULL) &&
        json_validate(buf_view(&text), NULL)) {
        struct view entry = json_raw_member(json_raw_member(view_trim(buf_view(&text)), "mcpServers"), name);
        if (entry.len)
            error_format_prefix(err, "line %zu", json_line_of(buf_view(&text), entry));
    }
    error_format_prefix(err, "%s", config->path);
}

static char *folder_of(const char *path)
{
    return view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
}

char *config_expand_path(const struct config *config, const char *path)
{
    if (string_starts(path, "/"))
        return string_format("%s", path);
    if (string_starts(path, "~/"))
        return string_format("%s%s", config->home, path + 1);
    AUTO_FREE char *folder = folder_of(config->path);
    return string_format("%s/%s", folder, path);
}

bool config_load(struct config *config, const char *config_folder, const char *home, struct error *err)
{
    *config = (struct config){.path = string_format("%s/config.json", config_folder), .home = string_copy(home)};
    if (!read_json(&config->json, config->path, err)) {
        config_free(config);
        return false;
    }
    AUTO_STRINGS struct strings paths = {0};
    json_strings(&paths, config->json, "readablePaths");
    for (size_t i = 0; i < paths.count; i++)
        strings_take(&config->readable, config_expand_path(config, paths.items[i]));
    json_strings(&config->variables, config->json, "variables");
    AUTO_STRINGS struct strings patterns = {0};
    json_strings(&patterns, config->json, "hide");
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_BUF struct buf pattern = {0};
        compose_path(&pattern, patterns.items[i]);
        if (!globs_add(&config->hide, buf_view(&pattern), false, err)) {
            config_free(config);
            return false;
        }
    }
    config->direct_sandbox = string_equal(json_string(config->json, "sandbox"), "direct");
    config->reduced_sandbox = string_equal(json_string(config->json, "sandbox"), "reduced");
    return true;
}

void config_free(struct config *config)
{
    free(config->path);
    free(config->home);
    json_free_variable(&config->json);
    strings_free(&config->readable);
    strings_free(&config->variables);
    globs_free(&config->hide);
    *config = (struct config){0};
}

/* Never points an existing profile at another URL: its key would follow. */
static char *profile_for(cJSON *json, const char *base_url)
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

static void set_endpoint(cJSON *json, const char *provider, const char *base_url, const char *model)
{
    json_set_integer(json, "version", CONFIG_FORMAT);
    AUTO_FREE char *name = base_url ? profile_for(json, base_url) : string_copy(provider);
    json_set_string(json, "provider", name);
    cJSON_DeleteItemFromObjectCaseSensitive(json, "model");
    json_set_string(json, "model", model);
}

static bool write_json(const char *path, const cJSON *json, struct error *err)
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
    AUTO_FREE char *folder = folder_of(path);
    return folder_create(folder, err) && file_replace(target ? target : path, buf_view(&text), 0600, err);
}

bool config_save_endpoint(struct config *config, const char *provider, const char *base_url, const char *model,
                          struct error *err)
{
    /* Read again, so that an edit made since the start is not lost. */
    AUTO_JSON cJSON *current = NULL;
    if (!read_json(&current, config->path, err))
        return false;
    set_endpoint(current, provider, base_url, model);
    if (!write_json(config->path, current, err))
        return false;
    set_endpoint(config->json, provider, base_url, model);
    return true;
}

bool config_save_theme(const struct config *config, const char *name, struct error *err)
{
    AUTO_JSON cJSON *current = NULL;
    if (!read_json(&current, config->path, err))
        return false;
    json_set_string(current, "theme", name);
    return write_json(config->path, current, err);
}

bool config_save_server(const struct config *config, const char *name, const cJSON *entry, struct error *err)
{
    AUTO_JSON cJSON *current = NULL;
    if (!read_json(&current, config->path, err))
        return false;
    json_set_integer(current, "version", CONFIG_FORMAT);
    cJSON *servers = json_get(current, "mcpServers");
    if (entry)
        json_set(servers ? servers : json_set(current, "mcpServers", json_new_object()), name, json_copy(entry));
    else
        cJSON_DeleteItemFromObjectCaseSensitive(servers, name);
    return write_json(config->path, current, err);
}

static void add_host(cJSON *json, const char *host)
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
    if (!read_json(&current, config->path, err))
        return false;
    add_host(current, host);
    if (!write_json(config->path, current, err))
        return false;
    add_host(config->json, host);
    return true;
}
