#include "core/store/config.h"

#include "core/base/encoding.h"
#include "core/decide/policy/compose.h"
#include "core/os/file.h"
#include "core/store/config_schema.h"

#include <stdlib.h>
#include <string.h>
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

char *config_expand_path(const struct config *config, const char *path)
{
    if (string_starts(path, "/"))
        return string_format("%s", path);
    if (string_starts(path, "~/"))
        return string_format("%s%s", config->home, path + 1);
    return string_format("%.*s/%s", (int)(strrchr(config->path, '/') - config->path), config->path, path);
}

bool config_load(struct config *config, const char *config_folder, const char *home, struct error *err)
{
    *config = (struct config){.path = string_format("%s/config.json", config_folder), .home = string_copy(home)};
    if (!config_read(&config->json, config->path, err)) {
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
