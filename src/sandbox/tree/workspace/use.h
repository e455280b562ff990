/* Whether other programs are using the files that a landing would replace or remove. A program that is writing a file
 * keeps the old one after a swap, so all that it writes from then on would be lost. */
#pragma once

#include "sandbox/tree/workspace/holders.h"
#include "sandbox/tree/workspace/roots.h"

#include <sys/stat.h>

/* Serves one pass over some files, and holds the slow answer if one of them needed it. Zero is valid. */
struct writer_search {
    int deputy; /* as in struct workspace */
    bool listed;
    bool failed; /* the deputy gave no answer, so any file may have a writer */
    struct map files;
};

void writer_search_free(struct writer_search *search);
/* `status` is that of `leaf`. WRITERS_UNKNOWN means that none was found, by a way that misses other users' programs. */
enum writers writer_search_ask(struct writer_search *search, int folder, const char *leaf, const struct stat *status);

/* Whether the change is made on the file itself, which is then neither replaced nor disturbed. A new mode is, unless it
 * would reach a second name or meet a set-id bit. `status` is that of the file. */
bool use_keeps_file(const struct change *change, const struct stat *status);

/* Sets each change's `use`. */
void workspace_find_use(struct workspace *workspace, struct changes *changes);
