#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"

static bool list_files_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                           struct error *err)
{
    return files_walk(out, context, "list", arguments, "No files found.", err);
}

static const struct parameter parameters[] = {
    {"path", PARAMETER_STRING, false, "The folder to list. Default: the workspace root."},
    {"glob", PARAMETER_STRING, false, "Only matching files, such as *.py or src/**/*.{c,h}."},
    {0},
};

const struct tool tool_list_files = {
    .name = "list_files",
    .description = "List the files in a folder and its subfolders, without those that git ignores.",
    .parameters = parameters,
    .run = list_files_run,
};
