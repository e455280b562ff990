#include "core/store/sink_folder.h"

#include "core/decide/policy/sink.h"
#include "core/os/file.h"

#include <fcntl.h>

/* It is named for the destination, so that a run's records go only where its own policy sent them. */
char *sink_folder(const char *state, const struct policy_sink *sink)
{
    AUTO_FREE char *identity =
        string_format("%.*s\n%.*s\n%.*s", VIEW_ARGS(view_of(sink->address)), VIEW_ARGS(view_of(sink->header)),
                      VIEW_ARGS(view_of(sink->header_variable)));
    return string_format("%s/spool/%s-%.16s", state, sink_type_names[sink->type], digest_of(view_of(identity)).hex);
}

void sink_folder_add_run(const char *folder, const char *run_id)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, run_id);
    int cursor = folder_create(folder, NULL) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    fd_close(&cursor);
}
