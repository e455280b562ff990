#include "core/os/confine/confine.h"

bool confine_self(enum role role, struct error *err)
{
    (void)role;
    return error_set(err, ERROR_NO_SANDBOX, "Holdfast cannot confine its processes on this system; run it on Linux");
}

bool confine_worker(const struct confinement *confinement, struct error *err)
{
    (void)confinement;
    return confine_self(ROLE_AGENT, err);
}

const char *confine_shortfall(unsigned powers)
{
    (void)powers;
    return NULL;
}

bool confine_narrow(const struct confinement *confinement, struct error *err)
{
    return confine_worker(confinement, err);
}
