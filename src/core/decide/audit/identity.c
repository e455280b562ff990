#include "core/decide/audit/identity.h"

#include "core/os/file.h"
#include "core/os/locks.h"

#define PRIVATE_NAME "signing-key.pem"
#define PUBLIC_NAME "signing-key.pub"
#define MAX_PEM_BYTES KIB(16)

static bool read_key(struct signer **signer, const char *path, struct error *err)
{
    CLEANUP(buf_wipe) struct buf pem = {0};
    buf_reserve(&pem, KIB(128));
    return file_read(&pem, path, MAX_PEM_BYTES, err) &&
           (signer_from_pem(signer, buf_view(&pem), err) ||
            error_prefix(err, "restore the signing key %s, or remove it to get a new one", path));
}

static bool create_key(struct signer **signer, const char *path, struct error *err)
{
    CLEANUP(buf_wipe) struct buf pem = {0};
    *signer = signer_new();
    signer_write_pem(&pem, *signer);
    return file_replace(path, buf_view(&pem), 0600, err);
}

static bool publish(const struct public_key *key, const char *state, struct error *err)
{
    struct public_key published = {0};
    if (identity_public_key(&published, state, NULL) && public_key_equal(&published, key))
        return true;
    AUTO_FREE char *path = string_format("%s/" PUBLIC_NAME, state);
    AUTO_BUF struct buf pem = {0};
    public_key_write_pem(&pem, key);
    return file_replace(path, buf_view(&pem), 0600, err);
}

bool identity_open(struct signer **signer, const char *state, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" PRIVATE_NAME, state);
    AUTO_FD int lock = -1;
    struct error cause = {0};
    *signer = NULL;
    /* Under the lock, so that two first runs agree on one key. */
    if (folder_create(state, &cause) && lock_folder(&lock, state, LOCK_KIND_SOLE, &cause) &&
        (read_key(signer, path, &cause) || (cause.kind == ERROR_NOT_FOUND && create_key(signer, path, &cause))) &&
        publish(signer_public_key(*signer), state, &cause))
        return true;
    signer_free_variable(signer);
    return error_set(err, ERROR_FAILED, "%s", cause.message);
}

bool identity_public_key(struct public_key *key, const char *state, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" PUBLIC_NAME, state);
    return identity_read_public_key(key, path, err);
}

bool identity_read_public_key(struct public_key *key, const char *path, struct error *err)
{
    AUTO_BUF struct buf pem = {0};
    return file_read(&pem, path, MAX_PEM_BYTES, err) &&
           (public_key_from_pem(key, buf_view(&pem), err) || error_prefix(err, "%s", path));
}
