#include "core/gate/commands/job_rights.h"

#include <string.h>

bool job_rights_is_below(const char *name, const char *folder)
{
    return string_starts(name, folder) && name[strlen(folder)] == '/';
}

void job_rights_load_grants(struct run *run)
{
    AUTO_STRINGS struct strings folders = {0};
    json_strings(&folders, run_config(run)->json, "jobFolders");
    for (size_t i = 0; i < folders.count; i++) {
        struct view name = view_of(folders.items[i]);
        grants_add(run_grants(run), GRANT_JOB_FOLDER, view_slice(name, 0, name.len - view_ends(name, "/")));
    }
}
