/* Opening the repository with libgit2, and naming its commits. */
#pragma once

#include "sandbox/reader/git/linux/jobs.h"

#include <git2.h>

#define AUTO_REPOSITORY CLEANUP(repository_close)
#define AUTO_COMMIT CLEANUP(commit_close)

/* NULL if libgit2 cannot read it or would report false changes. The work tree is the query's, whatever the repository's
 * settings say. */
git_repository *repository_open(const struct query *query);
void repository_close(git_repository **repository);
/* NULL unless `revision` leads to a commit: a tree or a blob would come without the path that policy judges. */
git_commit *commit_find(git_repository *repository, struct view revision);
void commit_close(git_commit **commit);
/* The same demand, as an argument for git. */
void commit_add_argument(struct strings *arguments, struct view revision);
