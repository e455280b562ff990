/* A folder as an overlay would show it, without mounting one: a command's upper folder over a draft's layer over the
 * real folder. Nothing is cached, so it is never stale. No link is followed, and failures set errno. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/workspace.h"

#include <sys/stat.h>

enum stack_level { STACK_UPPER, STACK_LAYER, STACK_REAL, STACK_LEVELS };

/* A descriptor is -1 where that level has no such folder, or is covered by one above it. */
struct stack {
    int folders[STACK_LEVELS];
};

#define STACK_EMPTY ((struct stack){{-1, -1, -1}})
#define AUTO_STACK CLEANUP(stack_close)

/* Both lend the root's descriptors, so the result must not be closed. */
struct stack stack_of(const struct root *root);
struct stack stack_of_real(const struct root *root);

void stack_close(struct stack *stack);
/* Opens the folder `relative`, where "" is `from` itself. `opened` is empty after a failure. */
MUST_USE bool stack_open(struct stack *opened, const struct stack *from, const char *relative);
/* The same for the folder that holds `relative`. It lends the last component: "." for `from` itself. */
MUST_USE bool stack_open_parent(struct stack *opened, const struct stack *from, const char *relative,
                                const char **leaf);
/* The level whose entry shows under this name, or -1. */
int stack_find(const struct stack *stack, const char *leaf, struct stat *status);
/* As beneath_parent, for the level whose entry shows at `relative`. It may fail with ENOENT if none does. */
int stack_parent(const struct stack *from, const char *relative, const char **leaf);
/* The same below a root, as its workspace shows it. */
int stack_parent_in(const struct root *root, const char *relative, const char **leaf);
/* What shows at `relative`. */
MUST_USE bool stack_look(const struct stack *from, const char *relative, struct stat *status);
/* Appends the names that show, sorted. */
MUST_USE bool stack_list(struct strings *names, const struct stack *stack, const char *what, struct error *err);

/* Whether an entry of a layer stands for a removal. */
bool stack_is_whiteout(const struct stat *status);

/* The rest is how this platform's overlay marks things in a layer. */

/* Whether an open folder replaces those below it, and does not add to them. */
MUST_USE bool stack_read_opaque(bool *opaque, int folder);
/* Sets or clears that mark. The folder is also marked as one that may hold whiteouts, which would otherwise be listed
 * once the real folder has gone. */
MUST_USE bool stack_mark_folder(int folder, bool opaque);
MUST_USE bool stack_make_whiteout(int folder, const char *leaf);

/* An overlay neither shows a mark of this name nor copies it, so a command cannot set it, and a write drops it. */
#define STACK_COPY_MARK "user.overlay.holdfast.copy"
/* Marks an open file of a layer as a mere copy of the real file that has this status. */
MUST_USE bool stack_mark_copy(int file, const struct stat *real);
/* Whether the file has such a mark, and the real file is no longer that one. Its mode is 0 if there is none. */
bool stack_is_outdated_copy(int folder, const char *leaf, const struct stat *real);
