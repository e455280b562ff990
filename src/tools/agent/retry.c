#include "tools/agent/retry.h"

#include <stdlib.h>
#include <time.h>

enum { FIRST_WAIT_MS = 500, LONGEST_OWN_WAIT_MS = 8000 };

bool retry_may_help(const struct fault *fault, const cJSON *headers)
{
    if (json_is(headers, "x-should-retry", "false") || fault->kind == FAULT_OVERFLOW)
        return false;
    return json_is(headers, "x-should-retry", "true") || fault->kind == FAULT_PASSING;
}

static bool parse_amount(double *wait_ms, const char *text, double unit_ms)
{
    char *end = NULL;
    *wait_ms = strtod(text, &end) * unit_ms;
    return end != text && *end == '\0' && *wait_ms >= 0;
}

/* Counts the days itself, because timegm may open the time zone file and this process cannot. */
static bool parse_date(double *wait_ms, const char *text, int64_t wall_ms)
{
    struct tm date = {0};
    if (!strptime(text, "%a, %d %b %Y %H:%M:%S GMT", &date))
        return false;
    /* With years that start in March, the leap day comes last. */
    int64_t year = date.tm_year + 1900 - (date.tm_mon < 2);
    int64_t month = (date.tm_mon + 10) % 12;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.tm_mday - 719469;
    int64_t seconds = ((days * 24 + date.tm_hour) * 60 + date.tm_min) * 60 + date.tm_sec;
    *wait_ms = (double)(seconds * 1000 - wall_ms);
    return *wait_ms >= 0;
}

int64_t retry_wait_ms(int retry, const cJSON *headers, int64_t wall_ms)
{
    double asked = 0;
    const char *after = json_text(headers, "retry-after");
    if (parse_amount(&asked, json_text(headers, "retry-after-ms"), 1) || parse_amount(&asked, after, 1000) ||
        parse_date(&asked, after, wall_ms))
        return asked < (double)RETRY_MAX_WAIT_MS ? (int64_t)asked : RETRY_MAX_WAIT_MS;
    int64_t wait = FIRST_WAIT_MS;
    for (int i = 1; i < retry && wait < LONGEST_OWN_WAIT_MS; i++)
        wait *= 2;
    /* The clock's low digits are jitter enough to keep clients that failed together apart. */
    return wait - wall_ms % (wait / 4);
}
