#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"

static bool delete_file_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                            struct error *err)
{
    const char *path = json_text(arguments, "path");
    const struct sighting *sighting = seen_guess(context, path);
    AUTO_BUF struct buf name = {0};
    if (!file_change(&name, NULL, context, path, sighting ? sighting->digest.hex : NULL, NULL, err))
        return false;
    seen_set(context, buf_string(&name), NULL);
    buf_format(out, "Deleted %s.", buf_string(&name));
    return true;
}

static const struct parameter parameters[] = {
    {"path", PARAMETER_STRING, true, "Relative to the workspace root."},
    {0},
};

const struct tool tool_delete_file = {
    .name = "delete_file",
    .description = "Delete one file or symbolic link. For a folder, use shell.",
    .parameters = parameters,
    .run = delete_file_run,
};
