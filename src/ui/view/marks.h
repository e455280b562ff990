/* Remembers what the person has left out, by draft, path and content, so that it outlasts a file's absence from the
 * draft and the file's next version. A zeroed store is valid, and owns what it holds. */
#pragma once

#include "ui/view/changeset.h"

struct marks {
    struct map by_file;
};

void marks_free(struct marks *marks);
/* Call it when the person has changed the selection of the file. */
void marks_note(struct marks *marks, const char *draft, const struct changed_file *file);
/* Call it when the file leaves the draft. From then on only the same work is left out, and no other in its place. */
void marks_suspend(struct marks *marks, const char *draft, const char *path);
/* Leaves out of a newly opened file what is remembered, and splits each hunk in which that meets other work. It sets
 * the file's `left_out_news` if the person should hear of it. */
void marks_apply(struct marks *marks, const char *draft, struct changed_file *file, const struct contents *contents);
