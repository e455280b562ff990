#include "core/store/config_edit.h"

#include "core/os/file.h"
#include "core/store/config_schema.h"

#include <stdlib.h>
#include <string.h>

bool config_edit_write(const char *path, const cJSON *json, struct error *err)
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
    return config_edit_write(config->path, current, err);
}
