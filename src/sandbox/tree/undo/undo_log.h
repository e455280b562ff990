/* The records of a workspace's undo log, and their form as lines of JSON. No I/O. */
#pragma once

#include "core/proto/change.h"

/* Lines of every version up to this one are read. Versions 2 and 3 only added fields. */
enum { UNDO_FORMAT = 3 };

/* Whose bytes a file holds. A lower rank has the first claim to room in the store. */
enum undo_rank {
    RANK_OWN,     /* git does not ignore it, or a file tool wrote it */
    RANK_IGNORED, /* a command changed it and git ignores it, but it may still be the person's */
    RANK_OUTPUT,  /* ignored, and made by a command, a cache, or a dependency */
    RANK_COUNT,
};

/* A step whose work is in a draft's landing. */
struct undo_part {
    char *run;
    int64_t step;
    int64_t began_ms;
    int64_t made_ms;
    char *label;
    bool by_tool;
};

/* What a file of a draft's landing was like before a step, other than the first, that changed it. */
struct undo_version {
    size_t part;
    struct node before;
};

struct undo_entry {
    char *name; /* as in struct place */
    struct node before;
    struct node after;
    bool unkept; /* no copy of `before` was made */
    bool spare;  /* it would have landed unasked without one: the content has moved, or a tool makes it again */
    enum undo_rank rank;
    char *attributes; /* of a `before` that was removed or renamed over, as in struct change; or NULL */

    /* In a record with parts. */
    size_t part;                   /* the first that changed it */
    struct undo_version *versions; /* newest first */
    size_t version_count;
    bool joined; /* that part also has the work of earlier steps, which could not be told apart from its own */
    bool unseen; /* set by undo_split: the real tree has never had `before` */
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
    struct undo_part *parts; /* of a draft's landing */
    size_t part_count;

    /* For records that the log does not store: see undo_split.h and undo_drafts.h. */
    const char *whole; /* the id of the landing that it is a part of */
    char *draft;       /* the id of the draft that it is a revision of; `time_ms` is then its serial */
    bool holds_source; /* that draft has source of it that has yet to land */
    bool cancelled;    /* or has none, because later steps put those files back */
    int64_t landing;   /* the serial of the draft's next landing, or 0 */

    /* Worked out by undo_log_parse. */
    int64_t made_ms; /* when its step did the work, which may have landed later */
    bool settled;    /* its outcome is known */
    bool landed;
    bool standing; /* it landed, and has not been taken back */
    size_t bytes;  /* of its line */
};

/* Oldest first. Zero is valid. */
struct undo_log {
    struct undo_record *records;
    size_t count;
    int64_t forgotten_ms; /* a draft can no longer take back its steps up to this time; 0 if there are none */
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
/* Works out `standing` again. */
void undo_log_replay(struct undo_log *log);
