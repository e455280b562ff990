#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const kind_names[] = {
#define X(symbol, name) name,
    ERROR_KINDS(X)
#undef X
};

PRINTF_LIKE(4, 0)
static void error_compose(struct error *err, enum error_kind kind, const char *cause, const char *format,
                          va_list arguments)
{
    struct error composed = {.kind = kind};
    (void)vsnprintf(composed.message, sizeof composed.message, format, arguments);
    if (cause) {
        /* The cause is the useful half, so a long subject gives way to it. */
        size_t room = sizeof composed.message - sizeof ": ";
        size_t cause_length = size_min(strlen(cause), room - KIB(1) / 8);
        size_t used = size_min(strlen(composed.message), room - cause_length);
        /* A cause that is itself too long loses its middle, for its own cause is at its end. */
        size_t cut = strlen(cause) - cause_length;
        size_t half = cause_length / 2;
        (void)snprintf(composed.message + used, sizeof composed.message - used, ": %.*s%s%s", (int)half, cause,
                       cut ? "..." : "", cause + half + (cut ? cut + 3 : 0));
    }
    *err = composed;
}

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
{
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    error_compose(err, kind, NULL, format, arguments);
    va_end(arguments);
}

void error_format_errno(struct error *err, const char *format, ...)
{
    int cause = errno;
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    error_compose(err, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, strerror(cause), format, arguments);
    va_end(arguments);
    errno = cause;
}

void error_format_prefix(struct error *err, const char *format, ...)
{
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    error_compose(err, err->kind, err->message, format, arguments);
    va_end(arguments);
}

const char *error_kind_name(enum error_kind kind)
{
    return kind_names[kind];
}

enum error_kind error_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kind_names); i++)
        if (string_equal(name, kind_names[i]))
            return (enum error_kind)i;
    return ERROR_FAILED;
}

enum status error_status(const struct error *err)
{
    switch (err->kind) {
    case ERROR_USAGE:
        return STATUS_USAGE;
    case ERROR_DENIED:
    case ERROR_REJECTED:
    case ERROR_NO_SANDBOX:
        return STATUS_POLICY;
    case ERROR_LIMIT:
    case ERROR_INTERRUPTED:
        return STATUS_LIMIT;
    case ERROR_CHECK:
        return STATUS_CHECK;
    case ERROR_FAILED:
    case ERROR_INVALID:
    case ERROR_NOT_FOUND:
    case ERROR_STALE:
    case ERROR_TIMEOUT:
    case ERROR_NETWORK:
        break;
    }
    return STATUS_ERROR;
}
