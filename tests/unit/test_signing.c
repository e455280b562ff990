#include "core/decide/audit/key_files.h"
#include "core/decide/audit/signing.h"
#include "core/os/file.h"
#include "support/check.h"
#include "ui/evidence/public_key.h"

#include <sys/wait.h>
#include <unistd.h>

/* Enough for some to have an r or an s that starts with a zero byte. */
enum { SIGNATURES = 400 };

typedef void producer(struct buf *out, const struct signer *signer, struct view message);

static void every_signature_verifies_for_its_own_message_alone(void **state)
{
    (void)state;
    AUTO_SIGNER struct signer *signer = signer_new();
    for (int i = 0; i < SIGNATURES; i++) {
        AUTO_BUF struct buf der = {0};
        AUTO_FREE char *message = string_format("message %d", i);
        signer_sign(&der, signer, view_of(message));
        assert_true(public_key_verify(signer_public_key(signer), view_of(message), buf_view(&der)));
        if (i == 0)
            assert_false(public_key_verify(signer_public_key(signer), VIEW("no"), buf_view(&der)));
    }
}

/* A child has a copy of whatever state the library's generator had at the fork. */
static void assert_a_child_cannot_foresee(producer *produce)
{
    AUTO_SIGNER struct signer *signer = signer_new();
    AUTO_BUF struct buf ours = {0};
    AUTO_BUF struct buf theirs = {0};
    struct error err;
    int ends[2];
    assert_ok(fd_pipe(ends, &err), &err);
    pid_t child = fork();
    assert_true(child >= 0);
    produce(&ours, signer, child ? VIEW("ours") : VIEW("theirs"));
    if (!child)
        _exit(!fd_write_all(ends[1], buf_view(&ours), "the pipe", NULL));
    fd_close(&ends[1]);
    assert_ok(fd_read_all(&theirs, ends[0], KIB(1), "the pipe", &err), &err);
    fd_close(&ends[0]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(theirs.len > 0);
    assert_false(view_equal(buf_view(&ours), buf_view(&theirs)));
}

static void produce_salt(struct buf *out, const struct signer *signer, struct view message)
{
    (void)signer;
    (void)message;
    random_fill(buf_reserve(out, KIB(1)), KIB(1));
    buf_commit(out, KIB(1));
    buf_consume(out, KIB(1) - DIGEST_BYTES);
}

static void produce_key(struct buf *out, const struct signer *signer, struct view message)
{
    (void)signer;
    (void)message;
    AUTO_SIGNER struct signer *made = signer_new();
    public_key_write_der(out, signer_public_key(made));
}

/* The signature's r depends on the nonce alone, and whoever knows a nonce can work out the key. */
static void produce_nonce(struct buf *out, const struct signer *signer, struct view message)
{
    AUTO_BUF struct buf der = {0};
    signer_sign(&der, signer, message);
    buf_append(out, view_slice(buf_view(&der), 4, DIGEST_BYTES));
}

static void a_forked_process_cannot_foresee_a_salt(void **state)
{
    (void)state;
    assert_a_child_cannot_foresee(produce_salt);
}

static void a_forked_process_cannot_foresee_a_new_key(void **state)
{
    (void)state;
    assert_a_child_cannot_foresee(produce_key);
}

static void a_forked_process_cannot_foresee_a_nonce(void **state)
{
    (void)state;
    assert_a_child_cannot_foresee(produce_nonce);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_signature_verifies_for_its_own_message_alone),
        cmocka_unit_test(a_forked_process_cannot_foresee_a_salt),
        cmocka_unit_test(a_forked_process_cannot_foresee_a_new_key),
        cmocka_unit_test(a_forked_process_cannot_foresee_a_nonce),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
