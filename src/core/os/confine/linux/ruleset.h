/* Landlock's system calls. The kernel's numbers are spelled out, because the headers of the build machine are often
 * older than the kernel. */
#pragma once

#include "core/base/strings.h"

#include <stdint.h>

/* The first version of Landlock that has each feature. */
enum { ABI_REFER = 2, ABI_TRUNCATE = 3, ABI_DEVICES = 5, ABI_SCOPES = 6, ABI_SOCKETS = 9 };
enum { SCOPE_ABSTRACT_SOCKETS = 1, SCOPE_SIGNALS = 2 };
enum {
    RIGHT_EXECUTE = 1 << 0,
    RIGHT_WRITE_FILE = 1 << 1,
    RIGHT_READ_FILE = 1 << 2,
    RIGHT_LIST = 1 << 3,
    RIGHTS_REMOVE_AND_MAKE = (1 << 13) - (1 << 4),
    RIGHT_REFER = 1 << 13,
    RIGHT_TRUNCATE = 1 << 14,
    RIGHT_DEVICE_CONTROL = 1 << 15,
    RIGHT_OUTSIDE_SOCKETS = 1 << 16,

    RIGHTS_READ = RIGHT_EXECUTE | RIGHT_READ_FILE | RIGHT_LIST,
    RIGHTS_WRITE = RIGHT_WRITE_FILE | RIGHTS_REMOVE_AND_MAKE | RIGHT_REFER | RIGHT_TRUNCATE,
};

/* Less than 1 where the kernel has no Landlock. */
long ruleset_abi(void);
/* A ruleset that refuses `rights` wherever no rule grants them, or -1. */
MUST_USE int ruleset_create(uint64_t rights, uint64_t scopes);
/* Takes the descriptor. What could not be opened gets no right, which errs towards refusing. */
MUST_USE bool ruleset_grant(int ruleset, int opened, uint64_t rights);
/* Binds the calling thread and its descendants, and needs no_new_privs. Fails if the ruleset is not `complete`. */
MUST_USE bool ruleset_enforce(int ruleset, bool complete, struct error *err);
