#include "core/os/confine/confine.h"

bool confine_self(enum role role, struct error *err)
{
    (void)role;
    return error_set(err, ERROR_NO_SANDBOX, "Holdfast cannot confine its processes on this system; run it on Linux");
}
