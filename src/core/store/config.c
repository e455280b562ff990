#include "core/store/config.h"

#include <stdlib.h>
#include <string.h>

char *config_expand_path(const struct config *config, const char *path)
{
    if (string_starts(path, "/"))
        return string_format("%s", path);
    if (string_starts(path, "~/"))
        return string_format("%s%s", config->home, path + 1);
    return string_format("%.*s/%s", (int)(strrchr(config->path, '/') - config->path), config->path, path);
}

void config_adopt(struct config *config, const char *config_folder, const char *home, const cJSON *json)
{
    *config = (struct config){.path = string_format("%s/config.json", config_folder), .home = string_copy(home)};
    config->json = json_copy(json);
    AUTO_STRINGS struct strings paths = {0};
    json_strings(&paths, config->json, "readablePaths");
    for (size_t i = 0; i < paths.count; i++)
        strings_take(&config->readable, config_expand_path(config, paths.items[i]));
    json_strings(&config->variables, config->json, "variables");
    config->direct_sandbox = string_equal(json_string(config->json, "sandbox"), "direct");
    config->reduced_sandbox = string_equal(json_string(config->json, "sandbox"), "reduced");
}

void config_free(struct config *config)
{
    free(config->path);
    free(config->home);
    json_free_variable(&config->json);
    strings_free(&config->readable);
    strings_free(&config->variables);
    *config = (struct config){0};
}
