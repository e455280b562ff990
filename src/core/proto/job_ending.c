#include "core/proto/job_ending.h"

#include <inttypes.h>

void job_ending_write(struct buf *out, const cJSON *ending)
{
    if (json_is(ending, "outcome", "timed_out"))
        buf_append_string(out, "reached its time limit and was stopped.");
    else if (json_is(ending, "outcome", "exited") && !json_true(ending, "exposed"))
        buf_format(out, "ended with exit code %" PRId64 ".", json_integer(ending, "exit_code", 0));
    else if (json_string(ending, "because"))
        buf_format(out, "was stopped %s.", json_text(ending, "because"));
    else
        buf_append_string(out, "was stopped.");
    if (*json_text(ending, "blocked"))
        buf_format(out, " %s", json_text(ending, "blocked"));
    if (*json_text(ending, "changes"))
        buf_format(out, " %s", json_text(ending, "changes"));
}

bool job_ending_is_failure(const cJSON *ending)
{
    return json_is(ending, "outcome", "exited") && json_integer(ending, "exit_code", 0) != 0;
}
