/* Which git the confined reader runs. It is the system's, unless the repository needs a newer one, as one that keeps
 * its refs in a reftable may. Then it is the first on the person's PATH that no command can have written. */
#pragma once

#include "core/proto/workspace.h"

/* Names the program to holdfast-git. */
#define GIT_PROGRAM_VARIABLE "HOLDFAST_GIT"

/* NULL if there is none. */
const char *git_program_of_system(void);
/* Its real path, which the caller frees; or NULL. A script is passed over, since the reader can start no interpreter.
 */
char *git_program_on_path(const struct layout *layout);
/* The folder beside the program's own that holds its libraries. The caller frees it. */
NEVER_NULL char *git_program_libraries(const char *program);
/* The program for the repository with this common git directory, or NULL. `on_path` may be NULL. */
const char *git_program_for(const char *on_path, const char *directory);
