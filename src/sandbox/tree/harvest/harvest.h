/* Reads an overlay's upper folders into exact changes. They are hostile input, and nothing may write to them any
 * more. No link is followed, and no special file is opened. */
#pragma once

#include "core/decide/policy/paths.h"
#include "sandbox/tree/masks/overlay.h"

enum { HARVEST_MAX_ENTRIES = 500000, HARVEST_MAX_DEPTH = 128, HARVEST_MAX_NAME = 3000, HARVEST_MAX_GIB = 16 };

/* What a command changed on its overlay. */
struct harvested {
    /* In order of name, a folder before what it holds. A removed folder's entries are each listed. A new file has a
     * movable `source`, and a link `content`. A file whose content and mode are as before was only touched, which
     * builds go by and no person need approve. */
    struct changes changes;
    /* What `takes_whole` has accepted. Neither side has a digest, and a folder with a `source` brings all that it
     * holds. */
    struct changes output;
    /* If set, nothing may land, and `changes` is empty: a cap that was passed, or a masked path. */
    struct error unlandable;
    char left_out[512]; /* words for what cannot be part of a change, such as a FIFO; "" if there was none */
};

struct harvest_setup {
    const struct layout *layout; /* what the overlay lay on, with the draft's layer if it had one */
    int hangup;                  /* it gives up when this pipe loses its writer; -1 is no pipe */
    /* The rest may be NULL, and then no change has a `unit`. */
    const struct path_rules *rules;
    /* The `unit` of a change that lies in none. It has only its place and the kinds of its two sides. */
    int (*unit_of)(void *context, const struct change *change);
    /* Whether output may be taken as it is, unread. `with_folder` says that it goes because its folder does. */
    bool (*takes_whole)(void *context, const char *name, bool with_folder);
    /* Whether a folder of the upper layer is a git directory that is read apart. `is_new` says that nothing stood
     * there, and that it lies in no output. */
    bool (*is_repository)(void *context, size_t root, const char *relative, bool is_new);
    void *context;
};

/* A change whose real file was also changed outside has its `clash` set. */
void harvest_overlay(struct harvested *harvested, const struct overlay *overlay, const struct harvest_setup *setup);
/* The same for what the draft's layer at the path `layer` has at and below `name`, against the real tree. A file that
 * has changed there since `since_ns` is a clash. */
void harvest_layer(struct harvested *harvested, const struct layout *layout, const char *layer, const char *name,
                   int64_t since_ns);
