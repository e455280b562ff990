#include "tools/agent/jobs.h"

#include "core/proto/job_ending.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_ENDED = 32 };

struct known_job {
    struct known_job *next;
    int64_t id;
    cJSON *ended; /* the `job_ended` message; NULL while the job runs */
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
    json_free_variable(&job->ended);
}

static void jobs_make_room(struct known_job **jobs)
{
    struct known_job **oldest = NULL;
    size_t count = 0;
    for (struct known_job **link = jobs; *link; link = &(*link)->next)
        if ((*link)->ended && count++ == 0)
            oldest = link;
    if (count >= MAX_ENDED)
        jobs_remove(oldest);
}

void jobs_note_ending(struct known_job **jobs, const struct message *message)
{
    jobs_make_room(jobs);
    struct known_job *job = jobs_add(jobs, json_integer(message->json, "job", 0));
    json_free_variable(&job->ended);
    job->ended = json_copy(message->json);
}

static void jobs_list_running(cJSON *reply, const struct known_job *jobs)
{
    cJSON *others = json_set(reply, "others", json_new_array());
    for (const struct known_job *job = jobs; job; job = job->next)
        if (!job->ended)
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
    if (!job || !job->ended) {
        jobs_list_running(reply->json, *jobs);
        return;
    }
    job->told = true;
    json_set(reply->json, "ending", json_copy(json_get(job->ended, "ending")));
}

void jobs_write_news(struct buf *news, struct known_job *jobs)
{
    for (struct known_job *job = jobs; job; job = job->next) {
        if (!job->ended || job->told)
            continue;
        job->told = true;
        buf_format(news, "\n\n[Holdfast: job %" PRId64 " ", job->id);
        job_ending_write(news, json_get(job->ended, "ending"));
        buf_append_string(news, json_true(job->ended, "unread") ? " It has unread output.]" : "]");
    }
}

void jobs_forget(struct known_job **jobs)
{
    while (*jobs)
        jobs_remove(jobs);
}
