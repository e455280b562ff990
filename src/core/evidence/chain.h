/* Checks an audit log's hash chain, one line at a time and in flat memory. docs/audit.md says what that shows. */
#pragma once

#include "core/base/digest.h"
#include "core/base/error.h"

/* Starts zeroed. Set `run_id` first to insist on that run; otherwise the first line names it. */
struct chain {
    char *run_id;
    uint64_t records;
    struct digest head; /* of the last good line */
    bool finished;      /* the last good line is the run's result */
};

#define AUTO_CHAIN CLEANUP(chain_free)

void chain_free(struct chain *chain);
/* Takes the next line, without its newline. A bad one is ERROR_CHECK, "line N: cause". */
MUST_USE bool chain_add(struct chain *chain, struct view line, struct error *err);
/* Checks a whole file, as chain_add_file does. */
MUST_USE bool chain_verify_file(const char *path, struct error *err);
/* Adds all of a file's lines. Any other kind than ERROR_CHECK means that the file could not be read. */
MUST_USE bool chain_add_file(struct chain *chain, const char *path, struct error *err);
