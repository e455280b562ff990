/* Reads an overlay's upper folders into exact changes. They are hostile input, and nothing may write to them any
 * more. No link is followed, and no special file is opened. */
#pragma once

#include "sandbox/tree/masks/overlay.h"

enum { HARVEST_MAX_ENTRIES = 500000, HARVEST_MAX_DEPTH = 128, HARVEST_MAX_NAME = 3000, HARVEST_MAX_GIB = 16 };

/* What a command changed on its overlay. */
struct harvested {
    /* In order of name, a folder before what it holds. A removed folder's entries are each listed. A new file has a
     * movable `source`, and a link `content`. A file whose content and mode are as before was only touched, which
     * builds go by and no person need approve. */
    struct changes changes;
    /* If set, nothing may land, and `changes` is empty: a cap that was passed, or a masked path. */
    struct error unlandable;
    char left_out[512]; /* words for what cannot be part of a change, such as a FIFO; "" if there was none */
};

/* A change whose path was also changed outside has its `clash` set. It gives up when the pipe `hangup` loses its
 * writer; -1 is no pipe. */
void harvest_overlay(struct harvested *harvested, const struct overlay *overlay, const struct layout *layout,
                     int hangup);
