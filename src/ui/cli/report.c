#include "ui/cli/report.h"

#include "core/base/utf8.h"
#include "core/evidence/chain.h"
#include "core/os/file.h"
#include "core/store/folders.h"
#include "ui/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define LOG_SUFFIX ".jsonl"

/* Takes `text`, and escapes it: names and run ids come from files that anyone may have written. */
static enum status say(enum status status, char *text)
{
    AUTO_FREE char *owned = text;
    AUTO_BUF struct buf line = {0};
    struct error err = {0};
    utf8_escape(&line, view_of(owned), ESCAPE_LINE);
    buf_append_byte(&line, '\n');
    if (fd_write_all(STDOUT_FILENO, buf_view(&line), "the report", &err) || status != STATUS_DONE)
        return status;
    return cli_complain(&err);
}

/* STATUS_CHECK is the highest, so a broken chain outranks a file that could not be read. */
static enum status worse(enum status left, enum status right)
{
    return left > right ? left : right;
}

static enum status verify_log(const char *name, const char *path, const char *run_id)
{
    AUTO_CHAIN struct chain chain = {.run_id = string_copy(run_id)};
    struct error err = {0};
    if (!chain_add_file(&chain, path, &err))
        return err.kind == ERROR_CHECK ? say(STATUS_CHECK, string_format("%s: BROKEN at %s", name, err.message))
                                       : cli_complain(&err);
    const char *caveat =
        chain.finished ? "" : "; no result: the run is live, was killed, or its last lines were removed";
    return say(STATUS_DONE, string_format("%s: chain ok, %" PRIu64 " record%s, head %s%s", name, chain.records,
                                          chain.records == 1 ? "" : "s", chain.head.hex, caveat));
}

static enum status verify_operand(const struct folders *folders, const char *folder, const char *operand)
{
    AUTO_FREE char *log = string_format("%s/%s" LOG_SUFFIX, folders->audit, operand);
    bool bare = !strchr(operand, '/');
    if (bare && access(log, F_OK) == 0)
        return verify_log(operand, log, operand);
    AUTO_FREE char *file = folder && operand[0] != '/' ? string_format("%s/%s", folder, operand) : string_copy(operand);
    if (!bare || access(file, F_OK) == 0)
        return verify_log(operand, file, NULL);
    struct error err = {0};
    error_format(&err, ERROR_NOT_FOUND, "%s is neither a file nor a run in %s", operand, folders->audit);
    return cli_complain(&err);
}

static bool list_runs(struct strings *runs, const char *path, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOENT || error_errno(err, "cannot list %s", path);
    if (!fd_list(&names, folder, path, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct view name = view_of(names.items[i]);
        if (view_ends(name, LOG_SUFFIX))
            strings_take(runs, view_copy(view_slice(name, 0, name.len - strlen(LOG_SUFFIX))));
    }
    return true;
}

enum status cli_report_verify(const struct options *options)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_STRINGS struct strings operands = {0};
    struct error err = {0};
    strings_extend(&operands, &options->operands);
    if (!folders_find(&folders, &err) || (operands.count == 0 && !list_runs(&operands, folders.audit, &err)))
        return cli_complain(&err);
    if (operands.count == 0)
        return say(STATUS_DONE, string_format("There are no runs in %s.", folders.audit));
    enum status status = STATUS_DONE;
    for (size_t i = 0; i < operands.count; i++)
        status = worse(status, verify_operand(&folders, options->folder, operands.items[i]));
    return status;
}
