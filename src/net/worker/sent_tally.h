/* How many bytes one program sent to each host. It has a fixed size and owns nothing, so it can be copied. */
#pragma once

#include "core/proto/url.h"

enum { SENT_TALLY_MAX_HOSTS = 8 };

/* Zero is valid. */
struct sent_tally {
    struct host hosts[SENT_TALLY_MAX_HOSTS];
    uint64_t bytes[SENT_TALLY_MAX_HOSTS + 1]; /* the last is for all further hosts */
    size_t host_count;
};

void sent_tally_add(struct sent_tally *tally, const struct host *host, uint64_t bytes);
/* Appends a list with no full stop: "a.example:443 (1200 bytes), b.example:80 (1 byte)". Beyond 8 hosts it ends in
 * "other hosts (N bytes)". Appends nothing if nothing was sent. */
void sent_tally_write(struct buf *out, const struct sent_tally *tally);
