#include "ui/cli/sessions.h"

#include "core/base/escape.h"
#include "core/os/file.h"
#include "ui/cli/cli.h"
#include "ui/records/sessions_export.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool write_export(struct buf *out, const struct folders *folders, const struct strings *ids, struct error *err)
{
    AUTO_JSON cJSON *index = NULL;
    if (ids->count != 1)
        return error_set(err, ERROR_USAGE, "sessions export takes one id");
    return sessions_find(&index, folders, ids->items[0], err) && sessions_export(out, folders, index, err);
}

static void write_json(struct buf *out, cJSON *list)
{
    cJSON *index;
    cJSON_ArrayForEach(index, list) {
        cJSON_DeleteItemFromObjectCaseSensitive(index, "parts");
        cJSON_DeleteItemFromObjectCaseSensitive(index, "updated_ms");
    }
    json_write(out, list);
    buf_append_byte(out, '\n');
}

static void write_table(struct buf *out, const cJSON *list, bool all)
{
    if (!list->child)
        buf_append_string(out, all ? "No conversations.\n" : "No conversations here; --all lists every workspace's.\n");
    else
        buf_format(out, "%-22s  %-16s  %5s  %s\n", "ID", "LAST TURN (UTC)", "TURNS", "FIRST PROMPT");
    const cJSON *index;
    cJSON_ArrayForEach(index, list) {
        struct view updated = view_of(json_text(index, "updated"));
        AUTO_BUF struct buf line = {0};
        buf_format(&line, "%-22s  %.*s %.*s  %5" PRId64 "  %s", json_text(index, "id"),
                   VIEW_ARGS(view_slice(updated, 0, 10)), VIEW_ARGS(view_slice(updated, 11, 16)),
                   json_integer(index, "turns", 0), json_text(index, "title"));
        if (all)
            buf_format(&line, "  (%s)", json_text(index, "workspace"));
        utf8_escape(out, buf_view(&line), ESCAPE_LINE);
        buf_append_byte(out, '\n');
    }
}

/* `warnings` gets the reason for each conversation that is left out. */
static bool sessions_answer(struct buf *out, struct strings *warnings, const struct options *options, struct error *err)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_FREE char *root = NULL;
    AUTO_JSON cJSON *list = NULL;
    if (!folders_find(&folders, err))
        return false;
    if (options->command == COMMAND_SESSIONS_EXPORT)
        return write_export(out, &folders, &options->operands, err);
    if ((!options->all && !cli_find_workspace(&root, options, err)) ||
        !sessions_list(&list, warnings, &folders, root, err))
        return false;
    if (options->json)
        write_json(out, list);
    else
        write_table(out, list, options->all);
    return true;
}

enum status cli_sessions(const struct options *options)
{
    AUTO_BUF struct buf text = {0};
    AUTO_STRINGS struct strings warnings = {0};
    struct error err;
    if (!sessions_answer(&text, &warnings, options, &err) ||
        !fd_write_all(STDOUT_FILENO, buf_view(&text), "standard output", &err))
        return terminal_complain(&err);
    for (size_t i = 0; i < warnings.count; i++) {
        error_format(&err, ERROR_INVALID, "left out: %s", warnings.items[i]);
        terminal_complain(&err);
    }
    return STATUS_DONE;
}
