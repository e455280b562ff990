/* The roles in which a process that only talks to its channel confines itself. */
#pragma once

#include "core/base/error.h"

enum role { ROLE_AGENT, ROLE_UI, ROLE_READER };

/* Confines the calling process for good: it can no longer open, connect, execute, fork or signal another. */
typedef bool confine_function(enum role role, struct error *err);
