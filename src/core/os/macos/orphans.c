#include "core/os/orphans.h"

void orphans_adopt(void)
{
}
