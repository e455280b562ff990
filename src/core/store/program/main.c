/* holdfast-store: reads the person's config, keys and policy files for the gate, and exits. A key file or a policy may
 * be anywhere, so it is not confined. The gate believes its answers, so confining it would protect little. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/store/queries.h"

#include <unistd.h>

int main(int count, char **arguments)
{
    int fd = child_enter();
    struct options options = {0};
    struct store_context store = {.options = &options};
    struct loop *loop = NULL;
    struct error err;
    if (count < 2 || !options_read(&options, arguments + 1) || !loop_open(&loop, &err))
        _exit(STATUS_ERROR);
    (void)!folders_find(&store.folders, &store.unfound);
    store.service = service_open(loop, fd, &(struct service_setup){.entries = store_queries, .context = &store}, NULL);
    while (service_is_open(store.service))
        loop_turn(loop);
    _exit(STATUS_DONE);
}
