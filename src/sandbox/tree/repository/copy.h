/* Copies of the small files of a git directory: all but its objects and its submodules. A copy's files are never
 * changed in place, so copies share them by hard links. Nothing is ever linked to the person's files, and no link is
 * followed. sandbox/reader/git/carry.h says how a copy keeps git from obeying the repository's config. */
#pragma once

#include "sandbox/tree/repository/site.h"

#include <sys/stat.h>

/* What a name in a git directory is. */
enum copy_part {
    COPY_STATE,   /* what git rewrites as it works, and a command must see as of one moment */
    COPY_OBJECT,  /* an object, a pack or LFS content, or a folder of those */
    COPY_OTHER,   /* hooks and the like: a command sees the real one, unless the draft has its own */
    COPY_NOTHING, /* locks, temporary files and submodules */
};

/* What a folder is, which says what is listed in it and how. */
enum copy_form {
    COPY_OF_REAL,  /* the person's directory: only COPY_STATE */
    COPY_SHOWN,    /* the layer that a command is given */
    COPY_TRUSTED,  /* a copy for the git reader */
    COPY_OF_STORE, /* only COPY_OBJECT, in any folder */
};

struct copy_entry {
    char *name; /* as in a real directory */
    struct stat status;
};

/* Regular files and folders, each folder before what it holds. Zero is valid. */
struct copy_list {
    struct copy_entry *items;
    size_t count;
};

#define AUTO_COPY_LIST CLEANUP(copy_list_free)

enum copy_part copy_part_of(const struct site *site, const char *name, bool folder);
/* Whether it is the log of a ref other than HEAD and the stash. There can be thousands, so no real one is copied. */
bool copy_is_log_of_ref(const struct site *site, const char *name);

void copy_list_free(struct copy_list *list);
/* A folder that is missing is empty. */
MUST_USE bool copy_list(struct copy_list *list, const struct site *site, const char *folder, enum copy_form form,
                        struct error *err);
/* The absolute path of an entry. The caller frees it. */
NEVER_NULL char *copy_locate(const char *folder, enum copy_form form, const char *name);

/* A number that changes when the real directory's state or its packs do; 0 if it holds no repository. */
uint64_t copy_stamp(const struct site *site, const struct layout *layout);
/* Copies the real state as of one moment, and gives its stamp. `to` is made anew. Many loose refs are packed in it. */
MUST_USE bool copy_real(uint64_t *stamp, const char *to, enum copy_form form, const struct site *site,
                        const struct layout *layout, struct error *err);
/* Adds one copy's entries to the folder `to`, which is created if need be. */
MUST_USE bool copy_again(const char *to, enum copy_form to_form, const char *from, enum copy_form from_form,
                         const struct site *site, struct error *err);
/* A trusted copy of a repository with no refs, and with objects named as in the trusted copy `like`. */
MUST_USE bool copy_empty(const char *to, const char *like, const struct site *site, const struct layout *layout,
                         struct error *err);
/* Writes the files that make a folder a trusted copy, once it has its settings. */
MUST_USE bool copy_make_trusted(const char *folder, const struct site *site, struct error *err);
/* Appends the name of each file in which two trusted copies differ. */
MUST_USE bool copy_compare(struct strings *names, const char *left, const char *right, const struct site *site,
                           struct error *err);

/* Copies the regular file `name` below the open folder `from`, with its permission bits and its time. */
MUST_USE bool copy_file(const char *to, int from, const char *name, struct error *err);
/* Writes a new file without syncing it. */
MUST_USE bool copy_write(const char *path, struct view content, struct error *err);
