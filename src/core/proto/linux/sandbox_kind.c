#include "core/proto/launch.h"

static const struct sandbox_kind full_kind = {
    .mechanism = "bubblewrap namespaces", .best_tier = TIER_TRANSACTIONS, .loopback = true};

static const struct sandbox_kind reduced_kind = {
    .mechanism = "Landlock and seccomp, without namespaces",
    .lacks = "a command sees the names of outside files and processes, and can change the modes and times of your "
             "files; it has no loopback, no proxy and no transactions, and cannot create or remove anything directly "
             "in a folder that holds a protected path",
    .best_tier = TIER_REDUCED,
};

const struct sandbox_kind *sandbox_kind_of(bool reduced)
{
    return reduced ? &reduced_kind : &full_kind;
}
