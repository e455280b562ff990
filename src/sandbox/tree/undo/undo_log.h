/* The records of a workspace's undo log, and their form as lines of JSON. No I/O. */
#pragma once

#include "core/proto/change.h"

/* Lines of every version up to this one are read. Version 2 only added fields. */
enum { UNDO_FORMAT = 2 };

/* Whose bytes a file holds. A lower rank has the first claim to room in the store. */
enum undo_rank {
    RANK_OWN,     /* git does not ignore it, or a file tool wrote it */
    RANK_IGNORED, /* a command changed it and git ignores it, but it may still be the person's */
    RANK_OUTPUT,  /* ignored, and made by a command, a cache, or a dependency */
    RANK_COUNT,
};

struct undo_entry {
    char *name; /* as in struct place */
    struct node before;
    struct node after;
    bool unkept; /* no copy of `before` was made */
    bool spare;  /* it would have landed unasked without one: the content has moved, or a tool makes it again */
    enum undo_rank rank;
    char *attributes; /* of a `before` that was removed or renamed over, as in struct change; or NULL */
};

enum undo_kind { UNDO_CHANGE, UNDO_DIRECT, UNDO_UNDO, UNDO_REDO };

/* One landing. It is written before the landing begins, and its outcome follows as a line of its own. */
struct undo_record {
    enum undo_kind kind;
    char *id;
    char *run;
    int64_t step;     /* within the run */
    int64_t began_ms; /* when that step began */
    int64_t time_ms;
    char *label;
    bool by_tool;           /* a file tool made the change */
    bool in_conversation;   /* an undo that was asked for on the screen, so that only its conversation can redo it */
    struct strings reverts; /* the ids of the records that an undo or a redo takes back */
    struct undo_entry *entries;
    size_t count;

    /* Worked out by undo_log_parse. */
    bool settled; /* its outcome is known */
    bool landed;
    bool standing; /* it landed, and has not been taken back */
    size_t bytes;  /* of its line */
};

/* Oldest first. Zero is valid. */
struct undo_log {
    struct undo_record *records;
    size_t count;
};

#define AUTO_UNDO_LOG CLEANUP(undo_log_free)

/* The rank by which the copy of an entry's old content competes for room. */
enum undo_rank undo_entry_claim(const struct undo_entry *entry);
bool undo_is_same_step(const struct undo_record *left, const struct undo_record *right);

void undo_record_free(struct undo_record *record);
void undo_log_free(struct undo_log *log);

/* Each appends one line. */
void undo_record_write(struct buf *out, const struct undo_record *record);
void undo_outcome_write(struct buf *out, const char *id, bool landed);
/* Whether `tail`, the end of a log, is a whole outcome. */
bool undo_log_ends_settled(struct view tail);

/* Skips a line that is torn or damaged. One of another version is an error. */
MUST_USE bool undo_log_parse(struct undo_log *log, struct view text, struct error *err);
