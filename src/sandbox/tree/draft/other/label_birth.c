#include "sandbox/tree/draft/label.h"

int64_t label_birth_ns(int folder)
{
    (void)folder;
    return 0;
}
