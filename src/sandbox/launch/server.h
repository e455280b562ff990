/* What sets a stdio server's plan apart from a command's: its program, variables, folder, input, network and caches. */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/plan/setup.h"

/* The folder of its lasting caches, which no command and no other server is shown. The caller frees it. */
NEVER_NULL char *server_caches(const struct sandbox_setup *setup, const struct launch_server *server);
/* Completes a plan that has its steps and its basic environment. */
MUST_USE bool server_plan(struct plan *plan, const struct sandbox_setup *setup, const struct launch_server *server,
                          struct error *err);
