#include "core/os/ids.h"

#include "core/base/digest.h"
#include "core/os/clock.h"

char *ids_new(void)
{
    struct timestamp now = clock_timestamp(clock_wall_ms());
    const char *at = now.text;
    unsigned char random[3];
    random_fill(random, sizeof random);
    return string_format("%.4s%.2s%.2s-%.2s%.2s%.2s-%.3s%02x%02x%02x", at, at + 5, at + 8, at + 11, at + 14, at + 17,
                         at + 20, random[0], random[1], random[2]);
}
