/* Where the workspace's git directories are: its own, those of its submodules, and those of nested repositories. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/workspace.h"

/* One git directory. For a linked work tree it is the common one. */
struct site {
    size_t root;
    char *relative;  /* below that root */
    char *name;      /* as rules and people know it, such as ".git/modules/lib" */
    char *own;       /* "worktrees/NAME" for a linked work tree, else "" */
    char *work_tree; /* its work tree's name in the workspace; "" for the top */
};

/* Zero is valid. */
struct sites {
    struct site *items;
    size_t count;
};

#define AUTO_SITES CLEANUP(sites_free)

struct site site_copy(const struct site *site);
void site_free(struct site *site);
/* The real directory's absolute path. The caller frees it. */
NEVER_NULL char *site_path(const struct site *site, const struct layout *layout);
/* Opens the real directory, or gives -1 if it holds no repository. */
int site_open(const struct site *site, const struct layout *layout);
void site_write(struct buf *fields, const struct site *site);
MUST_USE bool site_read(struct site *site, struct view *fields, const struct layout *layout);

void sites_free(struct sites *sites);
const struct site *sites_find(const struct sites *sites, size_t root, const char *relative);
/* Adds a copy, unless the list has that directory. */
void sites_add(struct sites *sites, const struct site *site);
/* Adds the workspace's own git directory, if it is a repository. */
void sites_add_top(struct sites *sites, const struct layout *layout);
/* Adds the folder `name` of the work tree, which is called ".git". */
void sites_add_nested(struct sites *sites, const char *name);
/* Adds the submodules' directories at any depth within the listed ones, as they are below the open `folders`, of which
 * there is one for each root. A descriptor may be -1. */
void sites_add_modules(struct sites *sites, const struct layout *layout, const int *folders);
/* Whether the open folder has what git takes for a repository. */
bool site_is_repository(int folder);
