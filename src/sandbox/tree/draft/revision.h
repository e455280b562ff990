/* A revision is one change to a draft: for each of some paths, what the manifest says of it from now on, and what
 * becomes of its entry in the layer. This module holds revisions and their text. It does no I/O. */
#pragma once

#include "core/proto/change.h"

enum { REVISION_FORMAT = 1 };

enum held_kind {
    HELD_NONE,
    HELD_SOURCE, /* one path, known by its content */
    HELD_OUTPUT, /* an outermost ignored file or folder, known only by what the layer has at and below it */
};

/* What a draft holds at one path. */
struct held {
    enum held_kind kind;
    struct node base; /* what the real tree had; of output, only the kind */
    struct node now;  /* what the draft has; of output, only the kind */
    int64_t since_ns; /* a real file whose change time is below this has not changed since `base` was taken */
    bool authored;    /* a file tool wrote it, so it is source wherever it lies */
    bool unbased;     /* the real file changed while the command that wrote this one ran, so no base is known */
    bool left;        /* `auto` passes it over: output that it has once, or source that has come back or was salvaged */
    bool typed;       /* output in which the person may have put a secret, in a draft that a model sees */
    char *attributes; /* as in struct change */
};

/* What the draft held before it followed edits of the person's, which may yet prove to be passing. */
struct former {
    struct node base;
    struct node now;
    bool authored;
};

/* The letters are stored. */
enum layer_edit {
    LAYER_KEEP = 'k',
    LAYER_NOTHING = 'n',  /* the real tree shows through */
    LAYER_WHITEOUT = 'w', /* nothing shows */
    LAYER_FOLDER = 'f',   /* a folder of `mode` that adds to the real one */
    LAYER_OPAQUE = 'o',   /* one that replaces the real one */
    LAYER_MODE = 'm',     /* the folder that shows there gets `mode` */
    LAYER_OBJECT = 'i',   /* a file, a link or a whole folder moves in from `object` */
};

struct revision_item {
    char *name;
    struct held held;
    struct former *former; /* an item without one makes the draft forget it */
    enum layer_edit edit;
    unsigned mode;
    char *object; /* below the draft's `kept` folder; the commit moves it among the revision's own */
    unsigned was; /* the type and mode of the layer's entry before; 0 for none. The commit fills it in */

    /* For LAYER_OBJECT without an `object`, which the commit then makes. Not stored. */
    const struct change *from; /* lent: its `source`, or else its `content`, with the mode and time */
};

/* Zero is valid. */
struct revision {
    int64_t serial; /* rises with each revision; the commit sets it */
    /* `kind` is "step", "catch_up", "landing", "drop", "undo", "redo" or "snapshot". A step, an undo and a redo also
     * have what names them for undo, and the last two have the serials that they take back as `reverts`. `branch` is
     * the content of the real HEAD. `git` and `git_before` name generations of git's state. */
    cJSON *facts;
    struct revision_item *items; /* the commit sorts them by name */
    size_t count;
    bool borrows; /* what could be moved in is linked, and so stays where it is too. Not stored */
};

#define AUTO_REVISION CLEANUP(revision_free)

struct revision revision_new(const char *kind);
void revision_free(struct revision *revision);
/* Copies `held`, which is NULL for nothing. The result is valid until the next call. */
NEVER_NULL struct revision_item *revision_add(struct revision *revision, const char *name, const struct held *held,
                                              enum layer_edit edit);
bool revision_has(const struct revision *revision, const char *name);
/* Adds an item that changes nothing, unless there is one of that name. Readers hear of output only by its unit. */
void revision_mention(struct revision *revision, const char *name, const struct held *held);
/* Only such a name may be an item's, since it is opened below a descriptor and its last component is used as it is. */
bool revision_is_plain_name(const char *name);
/* NULL stays NULL. The caller frees it. */
struct former *former_copy(const struct former *former);
/* Whether the layer's earlier entry leaves, and is kept as SERIAL/INDEX. */
bool revision_item_displaces(const struct revision_item *item);

/* Whether it is source that differs from its base. Other source is a copy of the real file with a later time. */
bool held_is_pending(const struct held *held);

void revision_write(struct buf *out, const struct revision *revision);
/* Takes one revision from the front of `text`. If `text` ends before the revision does, this succeeds, leaves `text`
 * as it was, and gives serial 0. */
MUST_USE bool revision_read(struct revision *revision, struct view *text);
