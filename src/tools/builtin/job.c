#include "tools/builtin/job.h"

#include "core/base/utf8.h"
#include "core/proto/job_ending.h"
#include "tools/builtin/builtin.h"

#include <inttypes.h>

void job_write_reply(struct buf *out, const struct message *reply)
{
    const cJSON *ending = json_get(reply->json, "ending");
    AUTO_BUF struct buf words = {0};
    if (ending)
        job_ending_write(&words, ending);
    const char *note = json_text(reply->json, "note");
    utf8_repair(out, buf_view(&reply->body));
    if (reply->body.len && !view_ends(buf_view(out), "\n"))
        buf_append_byte(out, '\n');
    buf_format(out, "[job %" PRId64 " %s%s%s%s]\n", json_integer(reply->json, "job", 0),
               ending ? buf_string(&words) : "is running.", reply->body.len ? "" : " No new output.", *note ? " " : "",
               note);
}

static bool job_refuse_unknown(const cJSON *reply, struct error *err)
{
    AUTO_BUF struct buf running = {0};
    const cJSON *other;
    cJSON_ArrayForEach(other, json_array(reply, "others"))
        buf_format(&running, " %d", other->valueint);
    return error_set(err, ERROR_INVALID, "there is no job %" PRId64 ". Running:%s", json_integer(reply, "job", 0),
                     running.len ? buf_string(&running) : " none");
}

static bool job_run(struct buf *out, const struct tool_context *context, const cJSON *arguments, struct error *err)
{
    bool stop = json_is(arguments, "action", "stop");
    if (!stop && !json_is(arguments, "action", "output"))
        return error_set(err, ERROR_INVALID, "action must be \"output\" or \"stop\"");
    AUTO_JSON cJSON *request = message_new("job");
    json_set_integer(request, "id", json_integer(arguments, "id", 0));
    json_set_integer(request, "wait_s", json_integer(arguments, "wait_s", 0));
    json_set_bool(request, "stop", stop);
    AUTO_MESSAGE struct message reply = {0};
    if (!context->request(context->gate, &reply, request, VIEW(""), err))
        return false;
    if (json_get(reply.json, "others"))
        return job_refuse_unknown(reply.json, err);
    job_write_reply(out, &reply);
    return true;
}

static const struct parameter parameters[] = {
    {"id", PARAMETER_INTEGER, true, "The job's number."},
    {"action", PARAMETER_STRING, true, "\"output\" or \"stop\"."},
    {"wait_s", PARAMETER_INTEGER, false, "With \"output\": wait up to this many seconds for more, or for the end."},
    {0},
};

const struct tool tool_job = {
    .name = "job",
    .description = "Read what a background job has printed since you last looked, or stop it.",
    .parameters = parameters,
    .run = job_run,
};
