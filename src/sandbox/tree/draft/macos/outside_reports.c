/* This platform has no drafts, so nothing needs reports. */
#include "sandbox/tree/draft/outside.h"

int outside_reports_open(void)
{
    return -1;
}

size_t outside_reports_share(void)
{
    return 0;
}

int outside_reports_add(int reports, int folder)
{
    (void)reports, (void)folder;
    return -1;
}

void outside_reports_read(int reports, outside_report *report, void *context)
{
    (void)reports, (void)report, (void)context;
}
