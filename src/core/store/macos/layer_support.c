/* This system has no overlay, so no other folder would do better than the state folder. */
#include "core/store/layer_support.h"

struct layer_support layer_support_of(const char *path)
{
    (void)path;
    return (struct layer_support){.runs_programs = true};
}

bool layer_support_try(const char *folder, struct error *err)
{
    (void)folder;
    return error_set(err, ERROR_FAILED, "this system has no overlay");
}
