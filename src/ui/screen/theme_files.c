#include "ui/screen/theme_files.h"

#include "core/base/encoding.h"
#include "core/os/file.h"

#include <fcntl.h>

enum { MAX_THEMES = 500, MAX_THEME_BYTES = 32 * 1024 };

static void theme_files_add_file(cJSON *themes, const char *folder, struct view file)
{
    AUTO_FREE char *name = view_copy(view_slice(file, 0, file.len - VIEW(".json").len));
    AUTO_FREE char *path = string_format("%s/%.*s", folder, VIEW_ARGS(file));
    for (cJSON *theme = themes->child; theme; theme = theme->next) {
        if (json_is(theme, "name", name)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(themes, theme));
            break;
        }
    }
    cJSON *theme = json_set(themes, NULL, json_new_object());
    json_set_view(theme, "name", view_of(name));
    json_set_view(theme, "path", view_of(path));
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf bytes = {0};
    struct error err;
    if (file_read(&bytes, path, MAX_THEME_BYTES, &err) && encoding_to_utf8(&text, buf_view(&bytes), &err))
        json_set_view(theme, "text", buf_view(&text));
    else
        json_set_view(theme, "error", view_of(err.message));
}

static void theme_files_add_folder(cJSON *themes, const char *parent)
{
    AUTO_FREE char *path = string_format("%s/themes", parent);
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !fd_list(&names, folder, path, NULL))
        return;
    for (size_t i = 0; i < size_min(names.count, MAX_THEMES); i++)
        if (view_ends(view_of(names.items[i]), ".json") && names.items[i][0] != '.')
            theme_files_add_file(themes, path, view_of(names.items[i]));
}

cJSON *theme_files_load(const char *data_folder, const char *config_folder)
{
    cJSON *themes = json_new_array();
    theme_files_add_folder(themes, data_folder);
    theme_files_add_folder(themes, config_folder);
    return themes;
}
