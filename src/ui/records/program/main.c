/* holdfast-records: reads and writes the person's own records for the gate. Its arguments are `config` and that file's
 * path, or `screen` or `headless` and the state folder; and then the workspace. */
#include "core/os/child.h"
#include "ui/records/program/config_keeper.h"
#include "ui/records/program/conversation_keeper.h"

#include <unistd.h>

enum { ARGUMENT_ROLE = 1, ARGUMENT_PATH, ARGUMENT_WORKSPACE, ARGUMENT_COUNT };

int main(int count, char **arguments)
{
    struct loop *loop = NULL;
    struct error err;
    child_enter();
    if (!loop_open(&loop, &err))
        _exit(STATUS_ERROR);
    if (count != ARGUMENT_COUNT || arguments[ARGUMENT_PATH][0] != '/')
        _exit(STATUS_USAGE);
    const struct folders folders = {.state = arguments[ARGUMENT_PATH],
                                    .journal = string_format("%s/journal", arguments[ARGUMENT_PATH])};
    if (string_equal(arguments[ARGUMENT_ROLE], "config"))
        config_keeper_run(loop, arguments[ARGUMENT_PATH]);
    else
        conversation_keeper_run(loop, &folders, arguments[ARGUMENT_WORKSPACE],
                                string_equal(arguments[ARGUMENT_ROLE], "screen"));
    _exit(STATUS_DONE);
}
