#include "ui/cli/cli.h"

#include "core/base/utf8.h"
#include "core/os/file.h"
#include "core/os/work_tree.h"
#include "ui/cli/complete.h"
#include "ui/cli/help.h"

#include <unistd.h>

char *cli_locate(const struct options *options, const char *path)
{
    return options->folder && path[0] != '/' ? string_format("%s/%s", options->folder, path) : string_copy(path);
}

bool cli_find_workspace(char **root, const struct options *options, struct error *err)
{
    AUTO_FREE char *start = NULL;
    if (!work_tree_find(&start, root, options->folder ? options->folder : ".", err))
        return false;
    if (!*root)
        *root = string_copy(start);
    return true;
}

enum status cli_print(enum status status, struct view text)
{
    struct error err;
    if (fd_write_all(STDOUT_FILENO, text, "standard output", &err))
        return status;
    enum status failure = terminal_complain(&err);
    return status == STATUS_DONE ? failure : status;
}

bool cli_perform(const struct options *options, enum status *status)
{
    const struct command_descriptor *command = command_named(options->name);
    AUTO_BUF struct buf text = {0};
    if (options->command == COMMAND_HELP) {
        help_write(&text, command);
    } else if (options->command == COMMAND_VERSION) {
        buf_append_string(&text, "holdfast " HOLDFAST_VERSION "\n");
    } else if (options->completes) {
        complete_write(&text, &options->operands);
    } else {
        if (command->perform)
            *status = command->perform(options);
        return command->perform != NULL;
    }
    *status = cli_print(STATUS_DONE, buf_view(&text));
    return true;
}
