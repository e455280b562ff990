/* The socket that watchers use. A test cannot become another user, so it changes whom the listener takes itself for. */
#include "support/check.h"

#include "core/os/file.h"
#include "core/os/local.h"

#include <unistd.h>

static uid_t listener_uid;

uid_t geteuid(void)
{
    return listener_uid;
}

static void only_a_peer_of_the_same_user_is_accepted(void **state)
{
    AUTO_SCRATCH char *folder = scratch_new();
    AUTO_FD int listener = -1;
    struct error err;
    assert_ok(local_open(&listener, folder, "run", true, &err), &err);
    for (uid_t difference = 0; difference < 2; difference++) {
        listener_uid = getuid() + difference;
        AUTO_FD int client = -1;
        assert_ok(local_open(&client, folder, "run", false, &err), &err);
        struct identity peer = {0};
        AUTO_FD int accepted = local_accept(&peer, listener);
        assert_int_equal(peer.pid, getpid());
        assert_int_equal(peer.uid, getuid());
        assert_int_equal(accepted >= 0, !difference);
        /* A refused peer reads the end of the stream; an accepted one would have to wait. */
        char byte;
        assert_int_equal(read(client, &byte, 1), difference ? 0 : -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_peer_of_the_same_user_is_accepted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
