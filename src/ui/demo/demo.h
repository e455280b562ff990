/* The demo's stage: a scratch project, a script that stands in for the model, and a listener that plays the thief.
 * Both listen on loopback. The run that uses them is an ordinary one. */
#pragma once

#include "core/base/error.h"

#include <sys/types.h>

struct demo {
    char *folder;   /* the scratch project */
    char *base_url; /* the script, as a Chat Completions endpoint */
    const char *model;
    const char *prompt; /* the first prompt */
    pid_t server;
    int lifeline; /* while `server` is set: the server ends when this closes */
};

/* Forks the server, which ends with this process. Call it before any thread exists. */
MUST_USE bool demo_start(struct demo *demo, struct error *err);
/* Ends the server and removes the project. Takes a zeroed demo. */
void demo_stop(struct demo *demo);
