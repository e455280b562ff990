#include "tools/agent/jobs.h"

#include "core/proto/job_ending.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_ENDED = 32 };

struct known_job {
    struct known_job *next;
    int64_t id;
    struct message ended; /* its JSON is NULL while the job runs */
    bool told;
};

/* The link to that job, or else the end of the list. */
static struct known_job **jobs_find(struct known_job **jobs, int64_t id)
{
    while (*jobs && (*jobs)->id != id)
        jobs = &(*jobs)->next;
    return jobs;
}

static struct known_job *jobs_add(struct known_job **jobs, int64_t id)
{
    struct known_job **link = jobs_find(jobs, id);
    if (!*link) {
        *link = memory_new(1, sizeof **link);
        (*link)->id = id;
    }
    return *link;
}

static void jobs_remove(struct known_job **link)
{
    AUTO_FREE struct known_job *job = *link;
    *link = job->next;
    message_free(&job->ended);
}

static void jobs_make_room(struct known_job **jobs)
{
    struct known_job **oldest = NULL;
    size_t count = 0;
    for (struct known_job **link = jobs; *link; link = &(*link)->next)
        if ((*link)->ended.json && count++ == 0)
            oldest = link;
    if (count >= MAX_ENDED)
        jobs_remove(oldest);
}

void jobs_note_ending(struct known_job **jobs, const struct message *message)
{
    jobs_make_room(jobs);
    struct known_job *job = jobs_add(jobs, json_integer(message->json, "job", 0));
    message_free(&job->ended);
    job->ended.json = json_copy(message->json);
    buf_append(&job->ended.body, buf_view(&message->body));
}

static void jobs_list_running(cJSON *reply, const struct known_job *jobs)
{
    cJSON *others = json_set(reply, "others", json_new_array());
    for (const struct known_job *job = jobs; job; job = job->next)
        if (!job->ended.json)
            cJSON_InsertItemInArray(others, 0, cJSON_CreateNumber((double)job->id));
}

void jobs_complete_reply(struct known_job **jobs, struct message *reply)
{
    int64_t id = json_integer(reply->json, "job", 0);
    if (json_true(reply->json, "running")) {
        jobs_add(jobs, id);
        return;
    }
    struct known_job *job = *jobs_find(jobs, id);
    if (!job || !job->ended.json) {
        jobs_list_running(reply->json, *jobs);
        return;
    }
    job->told = true;
    json_set(reply->json, "ending", json_copy(json_get(job->ended.json, "ending")));
    json_set_string(reply->json, "note", json_text(job->ended.json, "note"));
    json_set_string(job->ended.json, "note", "");
    buf_append(&reply->body, buf_view(&job->ended.body));
    buf_free(&job->ended.body);
}

void jobs_write_news(struct buf *news, struct known_job *jobs)
{
    for (struct known_job *job = jobs; job; job = job->next) {
        if (!job->ended.json || job->told)
            continue;
        job->told = true;
        buf_format(news, "\n\n[Holdfast: job %" PRId64 " ", job->id);
        job_ending_write(news, json_get(job->ended.json, "ending"));
        buf_append_string(news, job->ended.body.len ? " It has unread output.]" : "]");
    }
}

void jobs_forget(struct known_job **jobs)
{
    while (*jobs)
        jobs_remove(jobs);
}
