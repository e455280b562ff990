/* A mirror's records of what it was given, and the comparison of its files with them. */
#pragma once

#include "sandbox/tree/mirror/state.h"

/* Frees one with all below it. Takes NULL. */
void records_free(void *record);
/* NULL if there is none. */
struct mirrored *records_find(struct mirror *mirror, struct view name);
/* NODE_ABSENT for a FIFO, a socket or a device. */
enum node_kind records_kind_of(const struct stat *status);

/* A quick sum, not a digest: a job that made two contents agree would lose only its own change. */
uint64_t records_sum(struct view bytes);
/* A number, never 0, that changes whenever the file does, but for a second change within one tick of the clock. */
uint64_t records_stamp(const struct stat *status);
/* Appends the bytes of a file of up to MIRROR_MAX_FILE, or a link's target. `status` says which is expected, and is
 * renewed for a file. */
MUST_USE bool records_load(struct buf *content, struct stat *status, int folder, const char *leaf);
/* Whether the mirror's entry, whose status is given, has the content of `record`. That may be NULL. */
bool records_match(const struct mirrored *record, int folder, const char *leaf, const struct stat *status);
/* Whether the mirror's `leaf` is a database that the job has written to, be it only in its log. `parent` is the record
 * of the open `folder`, and may be NULL. */
bool records_is_own_database(const struct mirrored *parent, int folder, const char *leaf);
