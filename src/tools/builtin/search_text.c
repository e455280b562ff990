#include "tools/builtin/builtin.h"
#include "tools/builtin/files.h"

static bool search_text_run(struct buf *out, const struct tool_context *context, const cJSON *arguments,
                            struct error *err)
{
    if (!*json_text(arguments, "pattern"))
        return error_set(err, ERROR_INVALID, "pattern is empty; to find files by name, use list_files");
    return files_walk(out, context, "search", arguments, "No matches.", err);
}

static const struct parameter parameters[] = {
    {"pattern", PARAMETER_STRING, true, "A PCRE regular expression. Start with (?i) to ignore case."},
    {"path", PARAMETER_STRING, false, "The folder or file to search. Default: the workspace root."},
    {"glob", PARAMETER_STRING, false, "Only matching files, such as *.py or src/**/*.{c,h}."},
    {0},
};

const struct tool tool_search_text = {
    .name = "search_text",
    .description = "Search file contents. Gives path:line:text for each match, and skips files that git ignores.",
    .parameters = parameters,
    .run = search_text_run,
};
