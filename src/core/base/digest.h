/* SHA-256 through mbedTLS's PSA interface, and random bytes. A failure of either aborts. */
#pragma once

#include "core/base/view.h"

enum { DIGEST_BYTES = 32, DIGEST_HEX = DIGEST_BYTES * 2 };

/* Lower-case hexadecimal, terminated. The zero value is "no digest" and equals nothing, not even itself. */
struct digest {
    char hex[DIGEST_HEX + 1];
};

struct hasher;

/* Starts the library, which reads the system's entropy. A process that confines itself calls this first. */
void digest_prepare(void);

struct digest digest_of(struct view bytes);
bool digest_equal(const struct digest *left, const struct digest *right);
MUST_USE bool digest_parse(struct digest *digest, const char *hex);

NEVER_NULL struct hasher *hasher_new(void);
void hasher_add(struct hasher *hasher, struct view bytes);
/* Frees the hasher. */
struct digest hasher_finish(struct hasher *hasher);

/* From the kernel. No secret may come from the library's generator, of which a forked process has a copy. */
void random_fill(void *bytes, size_t count);
