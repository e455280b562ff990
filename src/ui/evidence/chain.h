/* Checks an audit log's hash chain and seals, one line at a time and in flat memory. */
#pragma once

#include "core/decide/audit/signing.h"

struct chain;

/* Hears of each good line, seals included, once `chain` counts it. `type` is a raw JSON string, for json_raw_is. To
 * refuse the line, it fails with ERROR_CHECK. */
typedef bool chain_visitor(void *context, const struct chain *chain, struct view line, struct view type,
                           struct error *err);

/* Starts zeroed, but for any of the first five members. */
struct chain {
    char *run_id;          /* insists on that run; otherwise the first line names it */
    struct public_key key; /* insists on that signer; otherwise the first seal names it */
    bool ledger;           /* these are the ledger's lines, each of which is signed */
    chain_visitor *visit;
    void *context;

    uint64_t records;
    struct digest head; /* of the last good line */
    uint64_t seals;
    uint64_t sealed; /* how many lines the last seal covers, itself included */
    bool finished;   /* the last good line is the run's final seal. Without it, the tail may have been cut */
    bool torn;       /* chain_add_file failed only because the file ends in the start of the next line */
};

#define AUTO_CHAIN CLEANUP(chain_free)

void chain_free(struct chain *chain);
/* Takes the next line, without its newline. A bad one is ERROR_CHECK, "line N: cause". */
MUST_USE bool chain_add(struct chain *chain, struct view line, struct error *err);
/* Checks a whole file, which must end in its final seal, signed with `key`. */
MUST_USE bool chain_verify_file(const char *path, const struct public_key *key, struct error *err);
/* Adds all of a file's lines. Any other kind than ERROR_CHECK means that the file could not be read. */
MUST_USE bool chain_add_file(struct chain *chain, const char *path, struct error *err);
/* The run that a log's first line names, unchecked; or NULL. The caller frees it. */
char *chain_run_of_file(const char *path);
