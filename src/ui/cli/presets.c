#include "ui/cli/presets.h"

#include "core/base/escape.h"
#include "core/os/file.h"
#include "ui/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SECRET_PATHS "  \"paths\": {\"deny\": [\"secrets/\", \"*.pem\", \"*.key\", \"*.p12\"]}"

static const struct preset {
    const char *name;
    const char *text;
} presets[] = {
    {"locked-down", "{\n"
                    "  \"version\": 1,\n"
                    "  \"modes\": [\"plan\", \"ask\"],\n"
                    "  \"network\": \"endpoint-only\",\n"
                    "  \"sandbox\": {\"atLeast\": \"direct\"},\n"
                    "  \"commands\": {\"defaultDeny\": true},\n"
                    "  \"mcp\": {\"allow\": []},\n" SECRET_PATHS ",\n"
                    "  \"maxToolCalls\": 200,\n"
                    "  \"unattended\": {\"maxPermissionMode\": \"plan\", \"maxWallMinutes\": 15}\n"
                    "}\n"},
    {"endpoint-only", "{\n"
                      "  \"version\": 1,\n"
                      "  \"network\": \"endpoint-only\",\n"
                      "  \"sandbox\": {\"atLeast\": \"direct\"},\n" SECRET_PATHS "\n"
                      "}\n"},
    {"everyday", "{\n"
                 "  \"version\": 1,\n"
                 "  \"network\": \"on\",\n"
                 "  \"commands\": {\"deny\": [\"^git push\\\\b\"]},\n" SECRET_PATHS ",\n"
                 "  \"unattended\": {\"maxIterations\": 200, \"maxWallMinutes\": 60}\n"
                 "}\n"},
};

static bool presets_create(const char *path, const char *text, struct error *err)
{
    AUTO_FD int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == EEXIST)
        return error_set(err, ERROR_FAILED, "%s already exists; edit it, or move it away first", path);
    if (file < 0)
        return error_errno(err, "cannot create %s", path);
    if (fd_write_all(file, view_of(text), path, err))
        return true;
    /* Half a policy would stop every later run. */
    unlink(path);
    return false;
}

static bool presets_init(const struct options *options, struct error *err)
{
    const struct preset *preset = NULL;
    for (size_t i = 0; i < COUNT_OF(presets) && options->operands.count == 1; i++)
        if (string_equal(options->operands.items[0], presets[i].name))
            preset = &presets[i];
    if (!preset)
        return error_set(err, ERROR_USAGE, "policy init takes one of locked-down, endpoint-only and everyday");
    AUTO_FREE char *path = string_format("%s/holdfast.policy.json", options->folder ? options->folder : ".");
    AUTO_BUF struct buf said = {0};
    buf_append_string(&said, "Wrote ");
    utf8_escape(&said, view_of(path), ESCAPE_LINE);
    buf_format(&said, ":\n%s", preset->text);
    return presets_create(path, preset->text, err) &&
           fd_write_all(STDOUT_FILENO, buf_view(&said), "standard output", err);
}

enum status cli_policy_init(const struct options *options)
{
    struct error err;
    return presets_init(options, &err) ? STATUS_DONE : terminal_complain(&err);
}
