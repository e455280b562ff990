/* Explicit errors. A message says what failed, on what, why, and what to do about it. It may quote outside text, so
 * whoever shows it escapes it. */
#pragma once

#include "core/base/memory.h"

#define ERROR_KINDS(X)                                                                                                 \
    X(ERROR_FAILED, "failed")           /* anything that no other kind describes */                                    \
    X(ERROR_INVALID, "invalid")         /* malformed input */                                                          \
    X(ERROR_USAGE, "usage")             /* the command line or the config is wrong */                                  \
    X(ERROR_NOT_FOUND, "not_found")     /* no such file, run or name */                                                \
    X(ERROR_STALE, "stale")             /* it changed since it was seen */                                             \
    X(ERROR_DENIED, "denied")           /* policy forbids it, or the policy is invalid */                              \
    X(ERROR_REJECTED, "rejected")       /* an approver said no, or there was none */                                   \
    X(ERROR_NO_SANDBOX, "no_sandbox")   /* confinement could not be set up */                                          \
    X(ERROR_LIMIT, "limit")             /* a cap or budget was reached */                                              \
    X(ERROR_TIMEOUT, "timeout")         /* a time limit passed */                                                      \
    X(ERROR_INTERRUPTED, "interrupted") /* the person stopped it */                                                    \
    X(ERROR_NETWORK, "network")         /* a connection failed in a way that may pass */                               \
    X(ERROR_CHECK, "check")             /* a verification said no */

enum error_kind {
#define X(symbol, name) symbol,
    ERROR_KINDS(X)
#undef X
};

struct error {
    enum error_kind kind;
    char message[1024];
};

/* The process's exit statuses. */
enum status { STATUS_DONE, STATUS_ERROR, STATUS_USAGE, STATUS_POLICY, STATUS_LIMIT, STATUS_CHECK };

PRINTF_LIKE(3, 4) void error_format(struct error *err, enum error_kind kind, const char *format, ...);
PRINTF_LIKE(2, 3) void error_format_errno(struct error *err, const char *format, ...);
PRINTF_LIKE(2, 3) void error_format_prefix(struct error *err, const char *format, ...);

static inline bool error_failure(void)
{
    return false;
}

/* Each yields false, for `return error_set(...)`. They are macros so that static analysis sees that value. `err` may
 * be NULL, and the arguments may include its own message. */
#define error_set(...) (error_format(__VA_ARGS__), error_failure())
/* Appends ": " and the text of errno, which it leaves as it was. ENOENT gives ERROR_NOT_FOUND. */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_failure())
/* Puts context and ": " before the message, and keeps the kind. */
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_failure())

const char *error_kind_name(enum error_kind kind);
/* An unknown name gives ERROR_FAILED. */
enum error_kind error_kind_named(const char *name);
enum status error_status(const struct error *err);
