/* A generation is a draft's git state at one moment. For each git directory that the draft has changed, it has two
 * trusted copies: the draft's own, and the base, which is the real one as it was when the draft last caught up. The
 * difference between them is the draft's work. docs/git.md gives the format. */
#pragma once

#include "sandbox/tree/repository/carrier.h"

#define GENERATION_BASE "base"
#define GENERATION_DRAFT "draft"
/* Objects that have yet to go into the draft's store. */
#define GENERATION_INCOMING "incoming"

struct generation_entry {
    struct site site;
    uint64_t stamp;       /* of the real directory when the rest was worked out; 0 if it has not been */
    bool fresh;           /* only the draft has this repository */
    char *text;           /* what landing it would do; "" if nothing would land */
    char *held;           /* why it cannot land now, or "" */
    char *under_way;      /* "merge", "rebase" or the like, or "" */
    struct strings stays; /* files and settings that never land */

    /* Not stored: see following_derive. */
    struct carrier_answer derived;
    uint64_t derived_for; /* the stamp of the real directory; 0 if there is none */
    bool is_derived;
    bool torn; /* a failure came while its copies were being replaced, so it must not be kept */
};

/* Zero is valid, and empty. */
struct generation {
    char *folder;
    char *store; /* the folder of the draft's objects */
    struct generation_entry *entries;
    size_t count;
};

#define AUTO_GENERATION CLEANUP(generation_free)

/* Frees the description, and leaves the folder. */
void generation_free(struct generation *generation);
/* An empty one in `folder`, which is cleared. */
MUST_USE bool generation_begin(struct generation *generation, const char *folder, const char *store, struct error *err);
MUST_USE bool generation_read(struct generation *generation, const char *folder, const char *store,
                              const struct layout *layout, struct error *err);
MUST_USE bool generation_write(const struct generation *generation, struct error *err);

struct generation_entry *generation_find(const struct generation *generation, const struct site *site);
/* An entry without its copies. Earlier pointers to entries go stale. */
NEVER_NULL struct generation_entry *generation_add(struct generation *generation, const struct site *site);
/* Adds one of another generation, with its copies. */
MUST_USE bool generation_adopt(struct generation *generation, const struct generation *from,
                               const struct generation_entry *entry, struct error *err);
/* Removes an entry and its copies. */
void generation_remove(struct generation *generation, struct generation_entry *entry);

/* The absolute path of an entry's part. The caller frees it. */
NEVER_NULL char *generation_path(const struct generation *generation, const struct site *site, const char *part);
/* That of the site's folder in the store. */
NEVER_NULL char *generation_store_path(const struct generation *generation, const struct site *site);

/* Keeps the paths that only the draft's index has, as a field each. They may be many, so they are read only on demand.
 */
MUST_USE bool generation_write_added(const struct generation *generation, const struct site *site, struct view fields,
                                     struct error *err);
/* Appends those of all entries, as names in the workspace. */
void generation_list_added(struct strings *names, const struct generation *generation);

/* Whether any entry has something to land, now or once it is no longer held. */
bool generation_holds(const struct generation *generation);
/* Appends lines that say what it holds. */
void generation_describe(struct buf *text, const struct generation *generation);
/* Appends the lines of `text`, each with the site's name unless that is the workspace's own. */
void generation_label(struct buf *out, const struct site *site, struct view text);
