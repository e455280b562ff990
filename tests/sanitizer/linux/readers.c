/* Linked into the tree worker of a sanitizer build. The readers inherit its confinement, and must still be able to open
 * the file that reports.c writes. */
#include "core/os/confine/confine.h"

#include <stdlib.h>

__typeof__(confine_narrow) __real_confine_narrow, __wrap_confine_narrow;

bool __wrap_confine_narrow(const struct confinement *confinement, struct error *err)
{
    const char *reports = getenv("HOLDFAST_SANITIZER_REPORTS");
    AUTO_STRINGS struct strings writable = {0};
    strings_extend(&writable, confinement->writable);
    if (reports)
        strings_add(&writable, reports);
    struct confinement wider = *confinement;
    wider.writable = &writable;
    return __real_confine_narrow(&wider, err);
}
