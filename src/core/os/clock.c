#include "core/os/clock.h"

#include <stdio.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_steady_ms(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_clock(CLOCK_REALTIME);
}

static unsigned days_in_month(unsigned year, unsigned month)
{
    static const unsigned days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* Not gmtime, which opens the time zone file and so would fail in a confined process. */
struct timestamp clock_timestamp(int64_t wall_ms)
{
    const int64_t day_ms = 86400000;
    const int64_t latest = 253402300799999;
    wall_ms = wall_ms < 0 || wall_ms > latest ? 0 : wall_ms;
    unsigned day = (unsigned)(wall_ms / day_ms);
    unsigned ms = (unsigned)(wall_ms % day_ms);
    unsigned months = 1970 * 12;
    for (; day >= days_in_month(months / 12, months % 12); months++)
        day -= days_in_month(months / 12, months % 12);
    struct timestamp stamp;
    (void)snprintf(stamp.text, sizeof stamp.text, "%04u-%02u-%02uT%02u:%02u:%02u.%03uZ", months / 12 % 10000,
                   months % 12 + 1, day % 31 + 1, ms / 3600000 % 24, ms / 60000 % 60, ms / 1000 % 60, ms % 1000);
    return stamp;
}
