#include "tools/builtin.h"
#include "tools/files.h"

#include <string.h>

/* This tool may not read, so the gate cannot resolve the path for it beforehand. An absolute or roundabout path is
 * taken to be the longest seen name that ends it; a wrong guess only asks for a read. */
static const struct sighting *find_sighting(const struct tool_context *context, const char *path)
{
    const struct sighting *sighting = seen_find(context, path);
    bool roundabout = *path == '/' || strstr(path, "../");
    while (!sighting && strchr(path, '/') && (roundabout || string_starts(path, "./"))) {
        path = strchr(path, '/') + 1;
        sighting = seen_find(context, path);
    }
    return sighting;
}

static bool run(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    const char *path = json_text(arguments, "path");
    const struct sighting *sighting = find_sighting(context, path);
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
    .run = run,
};
