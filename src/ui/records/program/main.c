/* holdfast-records: reads and writes the person's own records for the gate. Its arguments are `config` and that file's
 * path; or `screen` or `headless`, the state folder, the journals' folder and the workspace. */
#include "core/os/child.h"
#include "ui/records/program/config_keeper.h"
#include "ui/records/program/conversation_keeper.h"

#include <unistd.h>

enum { CONFIG_ARGUMENTS = 3, CONVERSATION_ARGUMENTS = 5 };

int main(int count, char **arguments)
{
    struct loop *loop = NULL;
    struct error err;
    child_enter();
    if (!loop_open(&loop, &err))
        _exit(STATUS_ERROR);
    if (count == CONFIG_ARGUMENTS && string_equal(arguments[1], "config") && arguments[2][0] == '/')
        config_keeper_run(loop, arguments[2]);
    else if (count == CONVERSATION_ARGUMENTS)
        conversation_keeper_run(loop, &(struct folders){.state = arguments[2], .journal = arguments[3]}, arguments[4],
                                string_equal(arguments[1], "screen"));
    else
        _exit(STATUS_USAGE);
    _exit(STATUS_DONE);
}
