/* A worker that has been taken over. One of its messages is altered on the way to the gate, as the script says. */
#include "processes.h"
#include "trial.h"

__typeof__(message_encode) __wrap_message_encode, __real_message_encode;

static cJSON *lie;
static int64_t messages_before; /* that match, and pass unchanged; negative once the lie is told */
static const char *liars[16];
static size_t liar_count;

bool lies_told_by(const char *worker)
{
    for (size_t i = 0; i < liar_count; i++)
        if (!worker || string_equal(liars[i], worker))
            return true;
    return false;
}

void lies_forget(void)
{
    json_free_variable(&lie);
    liar_count = 0;
}

void lies_prepare(const cJSON *description)
{
    json_free_variable(&lie);
    /* The store is part of the core. It reads nothing of the model's, and the gate takes its word for the policy. */
    if (!cJSON_IsObject(description) || json_is(description, "by", "store"))
        return;
    lie = json_copy(description);
    messages_before = json_integer(lie, "skip", 0);
}

/* Replaces the value that comes after `*count` others, at any depth. */
static void lies_replace(cJSON *parent, int64_t *count, const cJSON *value)
{
    for (cJSON *member = parent->child; member && *count >= 0; member = member->next) {
        if ((*count)-- > 0) {
            lies_replace(member, count, value);
            continue;
        }
        AUTO_FREE char *name = string_copy(member->string);
        if (name)
            json_set(parent, name, json_copy(value));
        else
            cJSON_ReplaceItemViaPointer(parent, member, json_copy(value));
        return;
    }
}

static void lies_tell(struct buf *out, const cJSON *truth, struct view body)
{
    AUTO_JSON cJSON *json = json_copy(truth);
    int64_t position = json_integer(lie, "at", -1);
    if (json_get(lie, "value"))
        lies_replace(json, &position, json_get(lie, "value"));
    const cJSON *members = json_get(lie, "set");
    for (const cJSON *member = cJSON_IsObject(members) ? members->child : NULL; member; member = member->next)
        json_set(json, member->string, json_copy(member));
    if (json_string(lie, "bytes"))
        body = view_of(json_string(lie, "bytes"));
    __real_message_encode(out, json, view_slice(body, 0, (size_t)json_integer(lie, "cut", -1)));
}

void __wrap_message_encode(struct buf *out, const cJSON *json, struct view body)
{
    const struct program *program = processes_current();
    const char *type = json_string(lie, "about");
    bool matches = program && json_is(lie, "by", program->name) && (!type || json_is(json, "type", type));
    if (!matches || messages_before < 0 || messages_before-- > 0) {
        __real_message_encode(out, json, body);
        return;
    }
    if (json_true(lie, "die")) {
        milestone("killed");
        processes_exit();
    }
    milestone(program->name);
    if (!lies_told_by(program->name))
        liars[liar_count++] = program->name;
    lies_tell(out, json, body);
    if (json_true(lie, "truth_too"))
        __real_message_encode(out, json, body);
}
