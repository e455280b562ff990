/* What a sink has yet to take. The audit logs are the queue: for each sink and run, a cursor file says how many bytes
 * of the log have gone. Whoever delivers a run holds the lock on its cursor. Another run's worker takes a cursor over
 * only when that run is over, which the lock on its log tells. */
#pragma once

#include "core/base/strings.h"

enum { SPOOL_FORMAT = 1 };

/* A zeroed one is closed. */
struct spool {
    char *run_id;
    char *path; /* of the cursor */
    int cursor;
    int log;
    uint64_t offset;
};

/* A line without its newline, or a part of one that is too long for a message. */
struct spool_piece {
    struct view text;
    uint64_t offset; /* in the log */
    bool whole;
};

/* Zero is valid. */
struct spool_batch {
    struct buf bytes;
    struct spool_piece *pieces;
    size_t count;
    uint64_t end; /* the offset after the last piece */
};

/* `folder` is the sink's own, and `logs` holds the audit logs. It goes on from where an earlier worker stopped. */
MUST_USE bool spool_open(struct spool *spool, const char *folder, const char *logs, const char *run_id,
                         struct error *err);
/* Appends the runs that have a cursor, oldest first. */
void spool_list(struct strings *runs, const char *folder);
/* Takes over what another run left. False if it is in use, is of a later format, or its log is gone. A damaged cursor
 * starts again at the first line. */
MUST_USE bool spool_adopt(struct spool *spool, const char *folder, const char *logs, const char *run_id);
/* With `finished`, the cursor is removed. */
void spool_close(struct spool *spool, bool finished);

/* Replaces `batch` with the next pieces, each of at most `longest` bytes; none if all whole lines have gone. */
MUST_USE bool spool_read(struct spool_batch *batch, const struct spool *spool, size_t longest, struct error *err);
/* If the cursor cannot be saved, a later run repeats some lines. */
void spool_advance(struct spool *spool, uint64_t offset);
void spool_batch_free(struct spool_batch *batch);
