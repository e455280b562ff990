/* cmocka, and what most unit tests need beside it. */
#pragma once

#include "core/base/buf.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_view(view, expected)                                                                                    \
    do {                                                                                                               \
        AUTO_FREE char *actual_ = view_copy(view);                                                                     \
        assert_string_equal(actual_, expected);                                                                        \
    } while (0)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
/* Fails with the error's message. */
#define assert_ok(call, err) check_ok(call, err, __FILE__, __LINE__)

void check_contains(const char *text, const char *part, const char *file, int line);
void check_ok(bool succeeded, const struct error *err, const char *file, int line);

/* The next number below `bound` from a seeded generator, for property tests. */
size_t seeded_below(uint64_t *seed, size_t bound);

/* A new empty folder, with no link in its path. scratch_remove removes it and frees the string. */
char *scratch_new(void);
void scratch_remove(char **folder);
#define AUTO_SCRATCH CLEANUP(scratch_remove)
/* Creates missing parents. */
void scratch_write(const char *folder, const char *name, struct view content);
