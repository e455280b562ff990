/* Changed files as a reviewer reads them: those of one request, of the draft, or all that a run has landed. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "ui/text/diff.h"

/* File contents by digest, from `content` events. A zeroed store is valid. */
struct contents {
    struct map by_digest;
    size_t bytes;
};

/* What the person has yet to hear about a file of which something was left out for them, the most urgent last. */
enum left_out_news { LEFT_OUT_NO_NEWS, LEFT_OUT_AGAIN, LEFT_OUT_WITH_MORE };

struct changed_file {
    cJSON *change;    /* `path`, `before` and `after` */
    const char *path; /* lent by `change` */
    bool guarded;
    bool conflict;
    bool renamed;
    bool in_git;      /* it is the change in a commit or the index, and not in the work tree */
    bool known;       /* both sides were at hand, and `diff` is their difference */
    bool has_markers; /* its added lines hold conflict markers */
    struct diff diff;
    struct diff_syntax syntax; /* borrows from the contents */

    /* What the person has seen of this version, and chosen. */
    bool named;   /* its name has been on screen */
    size_t parts; /* its heading, and then each hunk's heading and lines */
    bool *seen;   /* by part */
    size_t unseen;
    bool conflict_told;
    bool left_out;
    bool *hunks_left_out;
    enum left_out_news left_out_news;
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
/* The bytes of a change's `before` or `after`, lent until contents_free. False if they are not at hand. */
bool contents_find(struct view *bytes, const struct contents *contents, const cJSON *node);
/* Whether both sides of the change are at hand. */
bool contents_cover(const struct contents *contents, const cJSON *change);

bool change_nodes_equal(const cJSON *left, const cJSON *right);
/* Whether both have the same `before` and the same `after`. */
bool change_equal(const cJSON *left, const cJSON *right);

void changed_file_open(struct changed_file *file, const cJSON *change, const struct contents *contents);
void changed_file_free(struct changed_file *file);
/* Whether some of its hunks can land without the others. */
bool changed_file_can_split(const struct changed_file *file);
/* As diff_split_hunk, for a file of which nothing has been seen. */
void changed_file_split(struct changed_file *file, size_t hunk, size_t line);
void changed_file_see(struct changed_file *file, size_t part);
/* Appends its path, whether it is new or deleted, and its summary. */
void changed_file_name(struct line *out, struct style style, const struct changed_file *file);
/* Appends the counts of lines, any change of name, kind or mode, and whether the path is guarded. */
void changed_file_summarise(struct line *out, const struct changed_file *file);
/* Appends its row in a list of files. */
void changed_file_render_entry(struct lines *out, const struct changed_file *file, size_t width);
/* Appends the reason if it has no hunk. */
void changed_file_render_absence(struct lines *out, const struct changed_file *file, size_t width);

/* Leaves it empty and valid. */
void changeset_free(struct changeset *set);
/* A later change to the same path keeps the earlier one's `before`, and one that restores it drops the path. */
void changeset_add(struct changeset *set, const cJSON *change, const struct contents *contents);
/* Takes the file, in place of any other at its path. */
void changeset_put(struct changeset *set, const struct changed_file *file);
void changeset_remove(struct changeset *set, const char *path);
void changeset_remove_in_git(struct changeset *set);
/* The file at the change's path, and the other half of a rename. Each is NULL or lent until the set changes. */
struct changed_file *changeset_find(const struct changeset *set, const cJSON *change);
struct changed_file *changeset_find_twin(const struct changeset *set, const struct changed_file *file);
void changeset_sort(struct changeset *set, int (*compare)(const void *left, const void *right));
/* Marks as renames the removals whose exact content was added elsewhere. A guarded file keeps its lines. */
void changeset_pair_renames(struct changeset *set);
void changeset_add_summary(struct changeset *set, const cJSON *summary);
bool changeset_is_empty(const struct changeset *set);
/* Appends "+3 -1". */
void changeset_count_lines(struct line *out, const struct changeset *set);
/* Appends the number of files and of added and removed lines. */
void changeset_total(struct line *out, const struct changeset *set);
