#include "core/proto/launch.h"

const struct sandbox_kind *sandbox_kind_of(bool reduced)
{
    static const struct sandbox_kind kind = {.mechanism = "Seatbelt", .best_tier = TIER_DIRECT};
    (void)reduced;
    return &kind;
}
