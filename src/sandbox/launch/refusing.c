#include "sandbox/launch/refusing.h"

#include "sandbox/probe/probing.h"

#include <stdlib.h>

static const struct error refusal = {ERROR_NO_SANDBOX,
                                     "Holdfast has no sandbox for this operating system, so it runs no commands. "
                                     "Use Linux, which may be a virtual machine or WSL 2"};

/* Each backend has its own idea of a sandbox, so this one goes by another name. */
struct refuser {
    struct loop *loop;
    struct probing *probings;
};

static struct sandbox *refusing_open(const struct sandbox_setup *setup)
{
    struct refuser *refuser = memory_new(1, sizeof *refuser);
    refuser->loop = setup->loop;
    return (struct sandbox *)refuser;
}

static void refusing_close(struct sandbox *sandbox)
{
    struct refuser *refuser = (struct refuser *)sandbox;
    if (refuser)
        probing_cancel_all(&refuser->probings);
    free(refuser);
}

static void refusing_probe(struct sandbox *sandbox, probes_done *done, void *context)
{
    struct refuser *refuser = (struct refuser *)sandbox;
    probing_fail(probing_new(&refuser->probings, refuser->loop, done, context), &refusal);
}

static struct process *refusing_launch(struct sandbox *sandbox, const struct launch_request *command, struct error *err)
{
    (void)sandbox, (void)command;
    error_format(err, refusal.kind, "%s", refusal.message);
    return NULL;
}

const struct sandbox_ops sandbox_refusing = {
    .open = refusing_open,
    .close = refusing_close,
    .probe = refusing_probe,
    .launch = refusing_launch,
};
