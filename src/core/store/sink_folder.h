/* Where the cursors of an audit sink are kept. net/sinks/spool.h says what a cursor is. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/decide/policy/sink.h"

/* The sink's folder below the state folder. The caller frees it. */
NEVER_NULL char *sink_folder(const char *state, const struct policy_sink *sink);
/* Creates the run's cursor, empty, so that some run will deliver its log whatever happens next. If this fails, the
 * worker cannot open the cursor either, and reports that. */
void sink_folder_add_run(const char *folder, const char *run_id);
