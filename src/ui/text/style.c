#include "ui/text/style.h"

const char *const tone_names[] = {
#define X(symbol, name) name,
    TONES(X)
#undef X
        NULL,
};
