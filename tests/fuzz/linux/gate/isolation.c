/* Keeps a trial to itself, and quick. CMakeLists.txt has the linker send the wrapped functions here. */
#include "core/base/digest.h"
#include "core/base/encoding.h"
#include "ownership.h"
#include "trial.h"

#include <errno.h>
#include <psa/crypto.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

int64_t __wrap_clock_steady_ms(void);
__typeof__(loop_signal) __wrap_loop_signal;
__typeof__(psa_sign_message) __wrap_psa_sign_message;
__typeof__(psa_export_public_key) __wrap_psa_export_public_key;
__typeof__(pthread_create) __wrap_pthread_create, __real_pthread_create;
__typeof__(pthread_join) __wrap_pthread_join, __real_pthread_join;

static int64_t steady_ms = 1;
static bool isolated;

/* These keep memory for good. */
static void isolation_start_libraries(void)
{
    REQUIRE(psa_crypto_init() == PSA_SUCCESS);
    digest_prepare();
    encoding_prepare();
    tzset();
}

void isolation_enter(void)
{
    static const int refused[] = {SCMP_SYS(socket), SCMP_SYS(connect),  SCMP_SYS(bind),
                                  SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(kill)};
    if (isolated)
        return;
    isolated = true;
    (void)signal(SIGPIPE, SIG_IGN);
    isolation_start_libraries();
    ownership_begin();
    /* The symbolizer is a program too. Started now, it can still name the frames of a report. */
    char name[256];
    __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        REQUIRE(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), refused[i], 0) == 0);
    REQUIRE(seccomp_load(filter) == 0);
    seccomp_release(filter);
    REQUIRE(socket(AF_INET6, SOCK_STREAM, 0) < 0 && errno == EPERM);
    REQUIRE(execl("", "", (char *)NULL) < 0 && errno == EPERM);
}

void isolation_pass_time(int64_t ms)
{
    steady_ms += ms;
}

int64_t __wrap_clock_steady_ms(void)
{
    return steady_ms;
}

/* Ctrl-C must end the fuzzer, and not just the gate that happens to be running. */
struct watch *__wrap_loop_signal(struct loop *loop, int number, loop_callback *callback, void *context)
{
    (void)loop, (void)number, (void)callback, (void)context;
    return NULL;
}

/* The gate syncs its log on a thread, whose timing would differ from run to run. The fuzzer's own start earlier. */
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *context)
{
    if (!isolated)
        return __real_pthread_create(thread, attributes, start, context);
    start(context);
    return 0;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    return isolated ? 0 : __real_pthread_join(thread, result);
}

/* Real curve arithmetic would take most of a trial's time, and no request of the agent's has any bearing on it. */
psa_status_t __wrap_psa_sign_message(psa_key_id_t key, psa_algorithm_t algorithm, const uint8_t *message,
                                     size_t message_length, uint8_t *signature, size_t size, size_t *length)
{
    (void)key, (void)algorithm, (void)message, (void)message_length;
    memset(signature, 1, size);
    *length = size;
    return PSA_SUCCESS;
}

psa_status_t __wrap_psa_export_public_key(psa_key_id_t key, uint8_t *point, size_t size, size_t *length)
{
    (void)key;
    memset(point, 4, size);
    *length = size;
    return PSA_SUCCESS;
}
