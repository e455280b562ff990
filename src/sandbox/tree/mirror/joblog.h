/* A job's log is the file `jobs/NUMBER` in its run's scratch folder. It has what a mirror knows, so that a later run
 * can tell the job's changes from the rest if this one dies. The worker that uses it holds its lock. A scratch folder
 * is not removed while it holds one. docs/jobs.md gives the format. Failures set errno, and a mirror without a log
 * takes every note. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* Just before the launch. `masks` stand for the protected paths in the shared parts. */
MUST_USE bool joblog_begin(struct mirror *mirror, char *const *layers, const struct strings *masks);
/* Takes NULL for a name that has gone. If one of these two cannot be written, it waits for the next joblog_flush. */
void joblog_note_record(struct mirror *mirror, const char *name, const struct mirrored *record);
void joblog_note_draft(struct mirror *mirror);
MUST_USE bool joblog_flush(struct mirror *mirror);
/* Between changes to the mirror: flushes, and writes the log anew once most of its notes are out of date. */
void joblog_tend(struct mirror *mirror);
MUST_USE bool joblog_note_set_aside(struct mirror *mirror, const char *name);
MUST_USE bool joblog_note_collecting(struct mirror *mirror);
MUST_USE bool joblog_note_collected(struct mirror *mirror);
/* From now on nothing of the job can be recovered. */
void joblog_remove(struct mirror *mirror);

/* What a log says besides. */
struct joblog_facts {
    struct strings layers; /* by root */
    struct strings masks;
};

/* Appends the path of each log that a dead run has left for this workspace. */
void joblog_list_abandoned(struct strings *paths, const struct tree *tree);
/* Takes the dead run's lock, and fills a new mirror from the log. ERROR_NOT_FOUND if another run was quicker. */
MUST_USE bool joblog_load(struct mirror *mirror, struct joblog_facts *facts, const char *path, struct error *err);
void joblog_facts_free(struct joblog_facts *facts);
