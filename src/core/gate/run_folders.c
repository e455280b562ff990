#include "core/gate/run_folders.h"

#include "core/os/process.h"
#include "core/proto/fields.h"

#include <stdlib.h>

bool run_folders_find_helpers(struct run_folders *folders, struct error *err)
{
    AUTO_FREE char *prefix = program_prefix();
    if (!prefix)
        return error_set(err, ERROR_FAILED, "cannot find where the running program is installed (is /proc mounted?)");
    folders->helpers = string_format("%s/libexec/holdfast", prefix);
    return true;
}

void run_folders_take(struct run_folders *folders, struct view *fields)
{
    char **paths[] = {&folders->home,    &folders->config, &folders->state,   &folders->audit,
                      &folders->journal, &folders->salts,  &folders->sockets, &folders->caches};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        *paths[i] = field_take(fields);
}

void run_folders_free(struct run_folders *folders)
{
    char *paths[] = {folders->helpers, folders->home,  folders->config,  folders->state, folders->audit,
                     folders->journal, folders->salts, folders->sockets, folders->caches};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
}
