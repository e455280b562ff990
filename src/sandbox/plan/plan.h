/* The launch plan: all that one sandbox shows, hides and runs, as plain data that names no mechanism. The launcher
 * builds it, and holdfast-sandbox carries it out. A plan owns its strings; a zeroed one is valid. Paths are absolute.
 *
 * A step whose `value` is its `path` was judged by that real path. A link on the way to it has been put there since,
 * and must not be followed. */
#pragma once

#include "core/base/strings.h"

/* Where holdfast-sandbox appears inside a sandbox. */
#define PLAN_HELPER_INSIDE "/run/holdfast/holdfast-sandbox"
#define PLAN_MAX_BYTES MIB(64)
/* The two folders in a layer. */
#define PLAN_LAYER_UPPER "upper"
#define PLAN_LAYER_WORK "work"

enum step_kind {
    /* The root is empty but for these, in order. */
    STEP_TEMPORARY,      /* an empty, private folder */
    STEP_LINK,           /* a link to `value` */
    STEP_READ,           /* the host's `value`, read-only; nothing, if that has gone */
    STEP_WRITE,          /* the host's `value`, writable */
    STEP_OVERLAY,        /* the host's `path`, with every write going to the layer `value` */
    STEP_OVERLAY_UNSEEN, /* the same, set up to see whether it can be, and not shown */
    STEP_LOWER,      /* the overlay at `path` shows the layer `value` over the host's folder and any later such layer */
    STEP_MIRROR,     /* the folder `value` is shown in place of the overlay at `path` */
    STEP_SHARE,      /* that folder shows the overlay's own `path`, with the masks on it */
    STEP_COVER_FILE, /* hides part of an earlier step, and leaves it usable as the `value` of others */
    STEP_COVER_FOLDER, /* likewise */

    /* Masks lie on existing paths of the workspace, parents first. None can be renamed or removed. */
    STEP_MASK_FILE,
    STEP_MASK_FOLDER,
    STEP_SEAL, /* read-only, with all below it */
    STEP_SEAL_LINK,
    /* A mount of its own if it is there, which protects nothing: a folder stays writable, and a file is read-only. */
    STEP_APART,
    STEP_PIN, /* a folder that stays writable */

    STEP_FILE, /* a new file in a temporary folder, holding `value` */
    STEP_KINDS,
};

struct step {
    enum step_kind kind;
    char *path;
    char *value; /* "" where the kind has none */
};

enum plan_option {
    PLAN_PROXY,           /* the gate gets a listener for its proxy, and one for each of `host_ports` */
    PLAN_TRAP_RENAMES,    /* so that folders of an overlay can be renamed */
    PLAN_REPORT_ATTEMPTS, /* of direct connections */
    PLAN_REDUCED,         /* the steps are upheld as rights on the host's own tree, where no root can be built */
    PLAN_OVERLAY_TRIAL,   /* an overlay that cannot be set up is left out, and the error stream says why */
    PLAN_INPUT,           /* the program keeps the helper's standard input */
    PLAN_OWN_NETWORK,     /* it shares its loopback with no other sandbox */
    PLAN_OPTIONS,
};

struct plan {
    struct step *steps;
    size_t step_count;
    struct strings arguments; /* the first is an absolute path */
    struct strings environment;
    char *folder;      /* where the program starts */
    char *confiner;    /* the system's program that sets the boundary up */
    char *mask_file;   /* empty, of mode 000 */
    char *mask_folder; /* likewise */
    bool options[PLAN_OPTIONS];
    uint16_t *host_ports;
    size_t host_port_count;
};

#define AUTO_PLAN CLEANUP(plan_free)

void plan_free(struct plan *plan);
/* `value` may be NULL. */
void plan_add(struct plan *plan, enum step_kind kind, const char *path, const char *value);

/* Not JSON, because names need not be UTF-8. */
void plan_encode(struct buf *out, const struct plan *plan);
/* Refuses another version's plan and one that was cut short, which could lack a mask. */
MUST_USE bool plan_decode(struct plan *plan, struct view bytes, struct error *err);
/* The same for the steps alone, in which the tree worker gives a launch its masks and layers. */
void plan_encode_steps(struct buf *out, const struct plan *plan);
MUST_USE bool plan_decode_steps(struct plan *plan, struct view bytes, struct error *err);
/* In holdfast-sandbox: decodes what DESCRIPTOR_PLAN holds. */
MUST_USE bool plan_receive(struct plan *plan, struct error *err);

static inline bool step_is_cover(enum step_kind kind)
{
    return kind == STEP_COVER_FILE || kind == STEP_COVER_FOLDER;
}

static inline bool step_is_mask(enum step_kind kind)
{
    return kind >= STEP_MASK_FILE && kind <= STEP_PIN;
}

/* The descriptors with which holdfast-sandbox starts. Its own standard error says why set-up failed, and so never
 * mixes with the program's. */
enum plan_descriptor {
    DESCRIPTOR_CONTROL = 3, /* a socket: reports go up, and end of input ends the sandbox */
    DESCRIPTOR_PLAN,        /* a file */
    DESCRIPTOR_OUTPUT,
    DESCRIPTOR_ERRORS,
    DESCRIPTOR_HOLDER, /* a socket from the holder of the namespaces */
    DESCRIPTOR_COUNT,
};

/* See reports.h. */
enum report {
    REPORT_NO_NAMESPACES = 'N', /* the system refused them to the holder */
    REPORT_LISTENING = 'L',     /* with a socket, and the host port that it stands for or 0 */
    REPORT_ATTEMPTED = 'A',     /* with an address and a port */
    REPORT_CONNECTED = 'C',     /* with a socket */
    REPORT_FAILED = 'F',        /* within the helper only: the rest of the stream says why */
    REPORT_STARTED = 'S',       /* from here on, the exit status is the program's */
};
