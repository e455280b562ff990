/* Seals that were kept elsewhere, read from what a sink stored, and the comparison of a log with them. A seal holds
 * the hash of the line before it, so a log whose chain holds and that has the seal has every earlier line too. */
#pragma once

#include "core/base/digest.h"
#include "core/base/error.h"
#include "core/base/map.h"

struct anchor {
    uint64_t seq;
    struct digest digest; /* of the seal's line */
};

struct anchored_run {
    char *id;
    struct anchor *seals; /* in order; at least one */
    size_t count;
};

/* Zero is valid. */
struct anchors {
    struct anchored_run **runs; /* in the file's order */
    size_t count;
    struct map by_id;
    struct map seen;
};

#define AUTO_ANCHORS CLEANUP(anchors_free)

/* Takes syslog lines, journal JSON, OTLP JSON and bare lines, in any mix, and passes over all that is no seal. A
 * damaged seal is ERROR_CHECK, and so is a file with none. */
MUST_USE bool anchors_load(struct anchors *anchors, const char *path, struct error *err);
void anchors_free(struct anchors *anchors);
/* Or NULL. */
const struct anchored_run *anchors_find(const struct anchors *anchors, const char *id);
/* ERROR_CHECK, "line N: cause", unless the log at `path` has each seal in its place. It does not check the chain. */
MUST_USE bool anchors_compare(const struct anchored_run *run, const char *path, struct error *err);
