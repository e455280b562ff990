#include "support/launching.h"

struct process *launching_start(struct scans *scans, int64_t number, const struct sandbox_setup *setup,
                                struct sandbox *sandbox, struct launch_request command, struct error *err)
{
    AUTO_BUF struct buf masks = {0};
    if (!scans_begin(scans, number, command.launch, setup->scratch, &(struct underlay){0}, &masks, err))
        return NULL;
    command.masks = buf_view(&masks);
    return sandbox_backend->launch(sandbox, &command, err);
}
