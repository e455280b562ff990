/* The files and folders that git's config names, in the workspace's repository and for the person. */
#pragma once

#include "core/proto/workspace.h"
#include "core/store/folders.h"

/* Absolute paths, which need not exist. Conditions are ignored, so the lists hold all that git could use. */
struct git_files {
    struct strings configs; /* with those that they include */
    struct strings hooks;   /* folders */
    struct strings lists;   /* the person's ignore and attributes files */
};

void git_files_free(struct git_files *files);
struct git_files git_files_find(const struct folders *folders, const struct layout *layout);
