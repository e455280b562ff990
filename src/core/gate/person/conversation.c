#include "core/gate/person/conversation.h"

#include "core/gate/person/records.h"
#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

void conversations_begin(struct run *run)
{
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        if (!agent_conversation(agent)->id)
            agent_conversation(agent)->id = agent_number(agent) == 1 ? string_copy(run_id(run)) : folders_new_id();
}

const char *conversations_first_id(const struct run *run)
{
    struct agent *first = agents_find(run, NULL);
    return first ? agent_conversation(first)->id : run_id(run);
}

bool conversation_lock(int *lock, const struct run *run, const char *id, struct error *err)
{
    if (!*id || id[strspn(id, "0123456789abcdef-")])
        return error_set(err, ERROR_INVALID, "\"%.80s\" is not a conversation's id", id);
    AUTO_FREE char *path = string_format("%s/sessions/%s", run_folders(run)->state, id);
    if (!folder_create(path, err))
        return false;
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    fd_close(lock);
    if (errno == EWOULDBLOCK)
        return error_set(err, ERROR_USAGE, "conversation %s is open in another Holdfast; end that one first", id);
    return error_errno(err, "cannot lock %s", path);
}

static void conversation_on_saved(void *agent, struct message *reply, const struct error *failure)
{
    (void)reply;
    if (failure && !agent_conversation(agent)->unsaved)
        events_notice(run_events(agent_run(agent)), "warning",
                      "%s. What follows may be missing when this conversation is resumed.", failure->message);
    agent_conversation(agent)->unsaved = failure != NULL;
}

void conversation_save(struct agent *agent, const char *label)
{
    static const struct order_handlers handlers = {.done = conversation_on_saved};
    struct run *run = agent_run(agent);
    struct conversation *conversation = agent_conversation(agent);
    struct error err;
    if (run_options(run)->command == COMMAND_DEMO)
        return;
    if (conversation->lock < 0 && !conversation_lock(&conversation->lock, run, conversation->id, &err)) {
        conversation_on_saved(agent, NULL, &err);
        return;
    }
    cJSON *query = message_new("save");
    json_set_string(query, "id", conversation->id);
    json_set_string(query, "run", run_id(run));
    json_set_integer(query, "agent", agent_number(agent));
    json_set_integer(query, "part", conversation->part);
    json_set_string(query, "label", label);
    worker_query(records_worker(run, RECORDS_CONVERSATIONS), query, VIEW(""), &handlers, agent);
}

void conversation_export(struct run *run, const cJSON *op)
{
    struct agent *agent = agents_find(run, op);
    if (!agent)
        return;
    cJSON *query = message_new("export");
    json_set_string(query, "id", agent_conversation(agent)->id);
    records_tell(run, RECORDS_CONVERSATIONS, query, VIEW(""));
}
