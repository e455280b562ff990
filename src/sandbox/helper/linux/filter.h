/* The system calls that a command may not make. A deny list, because commands are arbitrary programs. */
#pragma once

#include "core/base/error.h"

enum filter_rules {
    FILTER_ALWAYS = 1 << 0,
    FILTER_NO_NAMESPACES = 1 << 1,   /* also what only namespaces would keep from the host: sockets and System V IPC */
    FILTER_NO_UNIX_SOCKETS = 1 << 2, /* for where nothing else keeps the host's out of reach */
};

/* Binds the calling process and its descendants. `rules` is a set of enum filter_rules. */
MUST_USE bool filter_load(unsigned rules, struct error *err);
