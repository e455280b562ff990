#include "core/base/digest.h"

#include "core/base/hex.h"

#include <psa/crypto.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct hasher {
    psa_hash_operation_t operation;
};

static void digest_require(psa_status_t status)
{
    if (status != PSA_SUCCESS)
        abort();
}

void digest_prepare(void)
{
    digest_require(psa_crypto_init());
}

struct hasher *hasher_new(void)
{
    digest_prepare();
    struct hasher *hasher = memory_new(1, sizeof *hasher);
    digest_require(psa_hash_setup(&hasher->operation, PSA_ALG_SHA_256));
    return hasher;
}

void hasher_add(struct hasher *hasher, struct view bytes)
{
    if (bytes.len)
        digest_require(psa_hash_update(&hasher->operation, (const uint8_t *)bytes.data, bytes.len));
}

struct digest hasher_finish(struct hasher *hasher)
{
    uint8_t raw[DIGEST_BYTES];
    size_t length = 0;
    digest_require(psa_hash_finish(&hasher->operation, raw, sizeof raw, &length));
    free(hasher);
    AUTO_BUF struct buf hex = {0};
    hex_encode(&hex, (struct view){(const char *)raw, sizeof raw});
    struct digest digest;
    memcpy(digest.hex, hex.data, sizeof digest.hex);
    return digest;
}

struct digest digest_of(struct view bytes)
{
    struct hasher *hasher = hasher_new();
    hasher_add(hasher, bytes);
    return hasher_finish(hasher);
}

bool digest_equal(const struct digest *left, const struct digest *right)
{
    return left->hex[0] && strcmp(left->hex, right->hex) == 0;
}

bool digest_parse(struct digest *digest, const char *hex)
{
    if (!hex || strlen(hex) != DIGEST_HEX || strspn(hex, "0123456789abcdef") != DIGEST_HEX)
        return false;
    memcpy(digest->hex, hex, sizeof digest->hex);
    return true;
}

void random_fill(void *bytes, size_t count)
{
    enum { MOST_AT_ONCE = 256 };
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        if (getentropy((char *)bytes + done, size_min(count - done, MOST_AT_ONCE)) != 0)
            abort();
}
