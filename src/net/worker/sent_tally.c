#include "net/worker/sent_tally.h"

#include <inttypes.h>

void sent_tally_add(struct sent_tally *tally, const struct host *host, uint64_t bytes)
{
    if (bytes == 0)
        return;
    size_t at = 0;
    while (at < tally->host_count && !host_equal(&tally->hosts[at], host))
        at++;
    if (at == tally->host_count && at < SENT_TALLY_MAX_HOSTS)
        tally->hosts[tally->host_count++] = *host;
    tally->bytes[at] += bytes;
}

void sent_tally_write(struct buf *out, const struct sent_tally *tally)
{
    for (size_t i = 0; i < COUNT_OF(tally->bytes) && tally->bytes[i] > 0; i++) {
        if (i > 0)
            buf_append_string(out, ", ");
        if (i < tally->host_count)
            host_write(out, &tally->hosts[i]);
        else
            buf_append_string(out, "other hosts");
        buf_format(out, " (%" PRIu64 " byte%s)", tally->bytes[i], tally->bytes[i] == 1 ? "" : "s");
    }
}
