#include "sandbox/tree/harvest/harvest.h"

void harvest_overlay(struct harvested *harvested, const struct overlay *overlay, const struct harvest_setup *setup)
{
    (void)overlay, (void)setup;
    error_format(&harvested->unlandable, ERROR_NO_SANDBOX, "this system has no overlays");
}

void harvest_layer(struct harvested *harvested, const struct layout *layout, const char *layer, const char *name,
                   int64_t since_ns)
{
    (void)layout, (void)layer, (void)name, (void)since_ns;
    harvest_overlay(harvested, NULL, NULL);
}
