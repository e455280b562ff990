/* The one way into the workspace: a list of changes becomes one action, shows as a diff, and lands whole or not at all.
 */
#pragma once

#include "core/gate/state.h"

/* `failure` is NULL if all of `changes` landed; otherwise none did. */
typedef void landing_done(void *context, const struct changes *changes, const struct error *failure);

/* Whose changes they are. With neither a command nor a restoration, they are a file tool's. */
struct landing_origin {
    struct origin origin;
    /* The command that made them, which outlives the landing. Its build output need not ask. */
    const struct action *command;
    struct view sent;  /* the hosts to which that command has already sent something, in words */
    struct buf *words; /* unless NULL, gets sentences for the model once they have landed */
    /* The undo or redo that they carry out, without entries. It outlives the landing. */
    const struct undo_record *restoration;
};

/* Takes the changes, of which there is at least one, and whose `use` is known. */
void landing_submit(struct run *run, struct changes *changes, const struct landing_origin *origin, landing_done *done,
                    void *context);
/* Records what a direct command was found to have changed. */
void landing_record_direct(struct run *run, int64_t action, const struct changes *changes);
