/* Audit lines as syslog, journald and OTLP take them. The line is always the message's body, byte for byte. No I/O. */
#pragma once

#include "net/sinks/spool.h"

/* The longest pieces. With its header, syslog's fits the 8,096 bytes that rsyslog takes unless told otherwise. */
#define SINK_SYSLOG_PIECE ((size_t)7500)
#define SINK_JOURNALD_PIECE KIB(64)
#define SINK_OTLP_PIECE KIB(128)

struct sink_origin {
    const char *host;
    const char *run_id;
    int64_t now_ms;
};

/* RFC 5424, without framing. */
void sink_format_syslog(struct buf *out, const struct sink_origin *origin, const struct spool_piece *piece);
/* One datagram of the native protocol. */
void sink_format_journald(struct buf *out, const struct sink_origin *origin, const struct spool_piece *piece);
/* An ExportLogsServiceRequest, in JSON. */
void sink_format_otlp(struct buf *out, const struct sink_origin *origin, const struct spool_batch *batch);
/* How many records the body of a collector's success says that it rejected. */
uint64_t sink_otlp_rejected(struct view answer);
