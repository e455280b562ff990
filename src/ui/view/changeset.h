/* Changed files as a reviewer reads them: those of one request, or all that a run has landed. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "ui/text/diff.h"

/* File contents by digest, from `content` events. A zeroed store is valid. */
struct contents {
    struct map by_digest;
    size_t bytes;
};

struct changed_file {
    cJSON *change; /* `path`, `before` and `after` */
    bool known;    /* both sides were at hand, and `diff` is their difference */
    struct diff diff;
    struct diff_syntax syntax; /* borrows from the contents */
};

struct changeset {
    struct changed_file *files;
    size_t count;
    struct map positions; /* by path: size_t */
    cJSON *summary;       /* of what is not listed, or NULL */
    size_t revision;      /* grows with every change */
};

void contents_free(struct contents *contents);
/* Past a cap nothing more is kept, and a diff that needs it says that it cannot be shown. */
void contents_add(struct contents *contents, const char *digest, struct view bytes);

void changed_file_open(struct changed_file *file, const cJSON *change, const struct contents *contents);
void changed_file_free(struct changed_file *file);
/* Appends the counts of lines, any change of name, kind or mode, and whether the path is guarded. */
void changed_file_summarise(struct line *out, const struct changed_file *file);
bool changed_file_is_renamed(const struct changed_file *file);
/* Appends its row in a list of files. */
void changed_file_render_entry(struct lines *out, const struct changed_file *file, size_t width);
/* Appends its heading, and the reason if no hunk follows. */
void changed_file_render_name(struct lines *out, const struct changed_file *file, size_t width);

/* Leaves it empty and valid. */
void changeset_free(struct changeset *set);
/* A later change to the same path keeps the earlier one's `before`, and one that restores it drops the path. */
void changeset_add(struct changeset *set, const cJSON *change, const struct contents *contents);
void changeset_add_summary(struct changeset *set, const cJSON *summary);
bool changeset_is_empty(const struct changeset *set);
/* Appends the number of files and of added and removed lines. */
void changeset_total(struct line *out, const struct changeset *set);
