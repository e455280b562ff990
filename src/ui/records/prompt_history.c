#include "ui/records/prompt_history.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/os/file.h"
#include "ui/text/prompts.h"

#include <string.h>

enum { HISTORY_FORMAT = 1 };

char *prompt_history_path(const char *state_folder, const char *workspace)
{
    return string_format("%s/prompts/%.32s.json", state_folder, digest_of(view_of(workspace)).hex);
}

bool prompt_history_load(struct strings *prompts, const char *path, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    AUTO_JSON cJSON *json = NULL;
    if (!file_read(&text, path, JSON_MAX_BYTES, err))
        return err->kind == ERROR_NOT_FOUND;
    if (!json_parse_object(&json, buf_view(&text), err))
        return error_prefix(err, "%s", path);
    if (json_integer(json, "version", 0) != HISTORY_FORMAT)
        return error_set(err, ERROR_INVALID, "%s is not in format %d", path, HISTORY_FORMAT);
    json_strings(prompts, json, "prompts");
    return true;
}

bool prompt_history_add(const char *path, struct view prompt, struct error *err)
{
    AUTO_STRINGS struct strings prompts = {0};
    if (!prompt_history_load(&prompts, path, err))
        return false;
    if (!prompts_remember(&prompts, prompt))
        return true;
    AUTO_JSON cJSON *json = json_new_object();
    AUTO_BUF struct buf text = {0};
    AUTO_FREE char *folder = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    json_set_integer(json, "version", HISTORY_FORMAT);
    json_set_strings(json, "prompts", &prompts);
    json_write(&text, json);
    return folder_create(folder, err) && file_replace(path, buf_view(&text), 0600, err);
}
