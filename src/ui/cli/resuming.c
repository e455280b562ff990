#include "ui/cli/resuming.h"

#include "core/os/file.h"
#include "ui/cli/cli.h"
#include "ui/records/sessions.h"

static bool resuming_check_usage(const struct options *options, struct error *err)
{
    if (options->resume && options->continues)
        return error_set(err, ERROR_USAGE, "give --continue or --resume, not both");
    return !string_equal(options->resume, "") || options->operands.count == 0 ||
           error_set(err, ERROR_USAGE, "with a prompt, --resume needs an id; holdfast sessions lists them");
}

/* The lock is only tried. holdfast-records takes it for good once the run has begun. */
static bool resuming_find(char **id, const struct options *options, struct error *err)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_FREE char *root = NULL;
    AUTO_JSON cJSON *index = NULL;
    AUTO_FD int lock = -1;
    if (!folders_find(&folders, err) || !cli_find_workspace(&root, options, err) ||
        !sessions_choose(&index, &folders, root, options->resume, err) ||
        !sessions_lock(&lock, &folders, json_text(index, "id"), err))
        return false;
    *id = string_copy(json_text(index, "id"));
    return true;
}

char *resuming_settle(struct options *options)
{
    char *result = NULL;
    struct error err;
    bool named = options->continues || view_of(options->resume).len;
    if (!resuming_check_usage(options, &err) || (named && !resuming_find(&result, options, &err))) {
        result = string_copy(err.message);
        options->refusal = result;
        options->refusal_kind = err.kind;
    } else if (named) {
        options->resume = result;
    }
    return result;
}
