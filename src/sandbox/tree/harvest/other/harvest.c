#include "sandbox/tree/harvest/harvest.h"

void harvest_overlay(struct harvested *harvested, const struct overlay *overlay, const struct layout *layout,
                     int hangup)
{
    (void)overlay;
    (void)layout;
    (void)hangup;
    error_format(&harvested->unlandable, ERROR_NO_SANDBOX, "this system has no overlays");
}
