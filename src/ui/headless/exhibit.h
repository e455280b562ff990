/* What a headless client prints that needs a diff: a draft as a patch, and a request to land for a person to read. Only
 * holdfast-screen links this. */
#pragma once

#include "ui/headless/headless.h"
#include "ui/view/changeset.h"

struct exhibit {
    const struct options *options;
    bool on_terminal; /* standard output is */
    struct contents contents;
    struct buf pieces; /* of the `draft_file` that is arriving */
};

/* Before the process is confined. */
struct exhibit exhibit_new(const struct options *options);
void exhibit_free(struct exhibit *exhibit);
/* A `hear` for struct display. */
MUST_USE bool exhibit_hear(void *context, struct printer *printer, const struct message *message, struct error *err);
