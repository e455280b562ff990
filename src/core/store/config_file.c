#include "core/store/config_file.h"

#include "core/base/encoding.h"
#include "core/base/json_raw.h"
#include "core/decide/policy/compose.h"
#include "core/os/file.h"
#include "core/store/config_schema.h"

#include <stdlib.h>
#include <sys/stat.h>

#define MAX_CONFIG_BYTES MIB(1)

static bool config_parse(cJSON **json, struct view bytes, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (!encoding_to_utf8(&text, bytes, err))
        return false;
    if (view_trim(buf_view(&text)).len == 0)
        return error_set(err, ERROR_USAGE, "the file is empty; remove it, or write {} for the defaults");
    return config_validate(buf_view(&text), err) && json_parse_object(json, buf_view(&text), err);
}

bool config_read(cJSON **json, const char *path, struct error *err)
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
    return config_parse(json, buf_view(&bytes), &cause) || error_set(err, ERROR_USAGE, "%s: %s", path, cause.message);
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

bool config_load(struct config *config, const char *config_folder, const char *home, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/config.json", config_folder);
    AUTO_JSON cJSON *json = NULL;
    *config = (struct config){0};
    if (!config_read(&json, path, err))
        return false;
    config_adopt(config, config_folder, home, json);
    return true;
}

bool config_compile_hide(struct globs *hide, const struct config *config, struct error *err)
{
    AUTO_STRINGS struct strings patterns = {0};
    json_strings(&patterns, config->json, "hide");
    for (size_t i = 0; i < patterns.count; i++) {
        AUTO_BUF struct buf pattern = {0};
        compose_path(&pattern, patterns.items[i]);
        if (!globs_add(hide, buf_view(&pattern), false, err))
            return false;
    }
    return true;
}
