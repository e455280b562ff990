#include "sandbox/tree/masks/reserve.h"

#include "core/os/file.h"

#include <unistd.h>

/* A mount cannot keep a missing name from being created. An empty folder can stand there; an empty file would be read.
 */
bool reserve_folders(const struct path_rules *rules, struct error *err)
{
    const struct strings *files = &rules->absent_files;
    const struct strings *folders = &rules->absent_folders;
    for (size_t i = 0; i < files->count; i++)
        if (access(files->items[i], F_OK) != 0)
            return error_set(err, ERROR_NO_SANDBOX,
                             "Holdfast's config or a link in its folders leads to %s, which is missing, so a command "
                             "could create it; create it yourself, or remove what leads there",
                             files->items[i]);
    for (size_t i = 0; i < folders->count; i++)
        if (!folder_create(folders->items[i], err))
            return false;
    return true;
}
