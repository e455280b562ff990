/* libFuzzer's entry points. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target {
    const char *name;
    void (*run)(struct view input);
} targets[] = {
#define X(name) {#name, fuzz_##name},
    FUZZ_TARGETS(X)
#undef X
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("HOLDFAST_FUZZ_TARGET");
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (string_equal(name, targets[i].name)) {
            targets[i].run((struct view){(const char *)data, size});
            return 0;
        }
    (void)fputs("Set HOLDFAST_FUZZ_TARGET to the name of a folder in tests/fuzz/seeds.\n", stderr);
    _Exit(STATUS_USAGE);
}
