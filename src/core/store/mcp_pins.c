#include "core/store/mcp_pins.h"

#include "core/base/json_pretty.h"
#include "core/os/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIN_FORMAT = 1 };

static char *pins_folder_for(const struct folders *folders, const char *workspace, const struct mcp_server *server)
{
    struct digest place = digest_of(view_of(workspace));
    return string_format("%s/mcp-pins/%.32s", folders->state, server->from_repository ? place.hex : "user");
}

static char *pins_path_for(const struct folders *folders, const char *workspace, const struct mcp_server *server)
{
    AUTO_FREE char *folder = pins_folder_for(folders, workspace, server);
    return string_format("%s/%s.json", folder, server->name);
}

static bool pins_is_intact(const cJSON *item)
{
    return json_is(item, "sha256", digest_of(view_of(json_string(item, "text"))).hex);
}

static bool pins_parse(struct mcp_pin *pin, struct view text, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!json_parse_object(&json, text, err))
        return false;
    if (json_integer(json, "version", 0) != PIN_FORMAT)
        return error_set(err, ERROR_INVALID, "its format is not %d, the only one that this Holdfast reads", PIN_FORMAT);
    const cJSON *launch = json_get(json, "launch");
    const cJSON *tools = json_array(json, "tools");
    bool intact = pins_is_intact(launch);
    for (const cJSON *tool = tools ? tools->child : NULL; tool; tool = tool->next) {
        intact = intact && pins_is_intact(tool) && json_validate(view_of(json_text(tool, "text")), NULL);
        strings_add(&pin->definitions, json_text(tool, "text"));
    }
    pin->launch_text = string_copy(json_text(launch, "text"));
    pin->launch = digest_of(view_of(pin->launch_text));
    pin->listed = json_true(json, "listed");
    return intact || error_set(err, ERROR_INVALID, "a text in it does not match its hash");
}

bool mcp_pin_load(struct mcp_pin *pin, const struct folders *folders, const char *workspace,
                  const struct mcp_server *server, struct error *err)
{
    AUTO_FREE char *path = pins_path_for(folders, workspace, server);
    AUTO_BUF struct buf text = {0};
    struct error cause;
    *pin = (struct mcp_pin){0};
    if (file_read(&text, path, JSON_MAX_BYTES, &cause) ? pins_parse(pin, buf_view(&text), &cause)
                                                       : cause.kind == ERROR_NOT_FOUND)
        return true;
    mcp_pin_free(pin);
    return error_set(err, ERROR_INVALID, "its pin %s cannot be used: %s", path, cause.message);
}

static cJSON *pins_describe(const char *text)
{
    cJSON *item = json_new_object();
    json_set_string(item, "sha256", digest_of(view_of(text)).hex);
    json_set_string(item, "text", text);
    return item;
}

bool mcp_pin_save(const struct mcp_pin *pin, const struct folders *folders, const char *workspace,
                  const struct mcp_server *server, struct error *err)
{
    AUTO_JSON cJSON *json = json_new_object();
    json_set_integer(json, "version", PIN_FORMAT);
    if (server->from_repository)
        json_set_view(json, "workspace", view_of(workspace));
    json_set(json, "launch", pins_describe(pin->launch_text));
    json_set_bool(json, "listed", pin->listed);
    cJSON *tools = json_set(json, "tools", json_new_array());
    for (size_t i = 0; i < pin->definitions.count; i++)
        json_set(tools, NULL, pins_describe(pin->definitions.items[i]));
    AUTO_BUF struct buf text = {0};
    json_write_pretty(&text, json);
    AUTO_FREE char *folder = pins_folder_for(folders, workspace, server);
    AUTO_FREE char *path = pins_path_for(folders, workspace, server);
    return folder_create(folder, err) && file_replace(path, buf_view(&text), 0600, err);
}

bool mcp_pin_remove(const struct folders *folders, const char *workspace, const struct mcp_server *server,
                    struct error *err)
{
    AUTO_FREE char *path = pins_path_for(folders, workspace, server);
    return unlink(path) == 0 || errno == ENOENT || error_errno(err, "cannot remove %s", path);
}

void mcp_pin_free(struct mcp_pin *pin)
{
    free(pin->launch_text);
    strings_free(&pin->definitions);
    *pin = (struct mcp_pin){0};
}

struct digest mcp_pin_hash(const struct mcp_pin *pin)
{
    AUTO_STRINGS struct strings hashes = {0};
    for (size_t i = 0; i < pin->definitions.count; i++)
        strings_add(&hashes, digest_of(view_of(pin->definitions.items[i])).hex);
    strings_sort(&hashes);
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, pin->launch.hex);
    strings_join(&text, &hashes, "");
    return digest_of(buf_view(&text));
}
