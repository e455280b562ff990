/* Time. */
#pragma once

#include <stdint.h>

enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

struct timestamp {
    char text[sizeof "2026-01-02T03:04:05.678Z"];
};

/* Milliseconds from an arbitrary start; never goes back. */
int64_t clock_steady_ms(void);
/* Milliseconds since 1970. */
int64_t clock_wall_ms(void);
/* RFC 3339, in UTC. Reads no time zone file. */
struct timestamp clock_timestamp(int64_t wall_ms);
