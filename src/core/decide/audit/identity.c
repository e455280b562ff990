#include "core/decide/audit/identity.h"

#include "core/decide/audit/key_files.h"
#include "core/os/file.h"
#include "core/os/locks.h"
#include "core/os/path_locks.h"

#define PRIVATE_NAME "signing-key.pem"

static bool identity_read_key(struct signer **signer, const char *path, struct error *err)
{
    CLEANUP(buf_wipe) struct buf pem = {0};
    buf_reserve(&pem, KIB(128));
    return file_read(&pem, path, IDENTITY_MAX_PEM_BYTES, err) &&
           (signer_from_pem(signer, buf_view(&pem), err) ||
            error_prefix(err, "restore the signing key %s, or remove it to get a new one", path));
}

static bool identity_create_key(struct signer **signer, const char *path, struct error *err)
{
    CLEANUP(buf_wipe) struct buf pem = {0};
    *signer = signer_new();
    signer_write_pem(&pem, *signer);
    return file_replace(path, buf_view(&pem), 0600, err);
}

static bool identity_publish(const struct public_key *key, const char *state, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" IDENTITY_PUBLIC_NAME, state);
    AUTO_BUF struct buf pem = {0};
    AUTO_BUF struct buf published = {0};
    public_key_write_pem(&pem, key);
    if (file_read(&published, path, IDENTITY_MAX_PEM_BYTES, NULL) && view_equal(buf_view(&published), buf_view(&pem)))
        return true;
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
        (identity_read_key(signer, path, &cause) ||
         (cause.kind == ERROR_NOT_FOUND && identity_create_key(signer, path, &cause))) &&
        identity_publish(signer_public_key(*signer), state, &cause))
        return true;
    signer_free_variable(signer);
    return error_set(err, ERROR_FAILED, "%s", cause.message);
}
