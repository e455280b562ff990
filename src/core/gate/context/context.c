#include "core/gate/context/context.h"

#include "core/base/utf8.h"
#include "core/gate/files/lookup.h"
#include "core/gate/refusals.h"
#include "core/proto/quotation.h"

#include <string.h>

enum { MAX_DESCRIPTION = 1024 /* characters */ };
#define MAX_MENTION KIB(8)

/* Masking comes before the cut, which could otherwise halve a secret. Returns the length before the cut. */
static size_t context_mask_and_cut(const struct lookup *lookup, struct message *answer)
{
    AUTO_BUF struct buf text = answer->body;
    answer->body = (struct buf){0};
    secrets_mask(&answer->body, run_secrets(lookup->run), buf_view(&text));
    size_t size = answer->body.len;
    buf_truncate(&answer->body, size_min(size, 2 * QUOTATION_MAX));
    return size;
}

static bool context_record(const struct lookup *lookup, const char *kind, const char *path, size_t size,
                           struct error *err)
{
    cJSON *event = event_new(EVENT_INSTRUCTIONS);
    json_set_string(event, "kind", kind);
    json_set_view(event, "path", view_of(path));
    json_set_integer(event, "size", (int64_t)size);
    json_set_integer(event, "hidden", json_integer(lookup->answer.json, "hidden", 0));
    json_set_bool(event, "cut", size > QUOTATION_MAX);
    return events_record(run_events(lookup->run), event, err);
}

static void context_refuse(struct request *request, const char *message)
{
    struct error err;
    error_format(&err, ERROR_NOT_FOUND, "%s", message);
    request_refuse(request, &err);
}

static bool context_accept_instructions(struct lookup *lookup, struct message *answer, struct error *err)
{
    return context_record(lookup, "project", lookup->place.name, context_mask_and_cut(lookup, answer), err);
}

void context_serve_instructions(struct request *request)
{
    static const struct lookup_ops ops = {"find_instructions", "attach", EFFECT_READ,
                                          .accept = context_accept_instructions};
    const char *path = json_text(request_json(request), "path");
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!string_equal(name, "AGENTS.md") && !string_equal(name, "CLAUDE.md")) {
        context_refuse(request, "there is no such instruction file");
        return;
    }
    cJSON *arguments = json_new_object();
    json_set_bool(arguments, "any_bytes", !slash);
    lookup_start(request, &ops, view_of(path), arguments);
}

/* Without `attach`, the agent is told only what the mention names. */
static void context_on_mention_found(struct lookup *lookup, struct message *reply, const struct error *failure)
{
    if (!lookup_take_place(lookup, reply, failure))
        return;
    const struct place *place = &lookup->place;
    struct view name = view_of(*place->name ? place->name : ".");
    const char *tool = place->folder ? "list_files" : "read_file";
    struct ruling why;
    struct error err;
    if (!json_true(request_json(lookup->request), "attach")) {
        lookup->answer.json = json_new_object();
        cJSON *fields = json_set(lookup->answer.json, "fields", json_new_object());
        json_set_view(fields, "path", name);
        json_set_bool(fields, "folder", place->folder);
        lookup_end(lookup, NULL);
    } else if (policy_permits_tool(run_policy(lookup->run), tool, &why)) {
        lookup_submit(lookup);
    } else {
        cJSON *event = refusals_event(NULL, place->folder ? "list" : "read", why.layer, why.rule);
        json_set_view(event, "path", name);
        events_emit(run_events(lookup->run), event, VIEW(""));
        error_format(&err, ERROR_FAILED, "the %s policy denies %s", why.layer, tool);
        lookup_end(lookup, &err);
    }
}

static bool context_accept_mention(struct lookup *lookup, struct message *answer, struct error *err)
{
    (void)err;
    context_mask_and_cut(lookup, answer);
    lookup_note_seen(lookup, json_get(answer->json, "fields"));
    return true;
}

/* The agent only points at a mention. The path comes from the gate's own copy of what the person typed. */
void context_serve_mention(struct request *request)
{
    static const struct lookup_ops ops = {"find_mention", "attach", EFFECT_NONE, context_on_mention_found,
                                          context_accept_mention};
    struct view prompt = view_of(agent_turn(request_agent(request))->prompt);
    size_t at = (size_t)json_integer(request_json(request), "at", -1);
    if (prompt_has_mention(prompt, at))
        lookup_start(request, &ops, view_slice(view_from(prompt, at + 1), 0, MAX_MENTION), json_new_object());
    else
        context_refuse(request, "the prompt has no such mention");
}

static void context_on_skills(struct lookup *lookup, struct message *reply, const struct error *failure)
{
    struct turn *turn = agent_turn(request_agent(lookup->request));
    json_free_variable(&turn->skills);
    turn->skills = cJSON_DetachItemFromObjectCaseSensitive(reply->json, "skills");
    if (turn->skills)
        json_write(&lookup->answer.body, turn->skills);
    lookup_end(lookup, failure);
}

void context_serve_skills(struct request *request)
{
    static const struct lookup_ops ops = {"skills", .found = context_on_skills};
    struct ruling why;
    if (policy_permits_tool(run_policy(request_run(request)), "read_skill", &why))
        lookup_start(request, &ops, VIEW(""), json_new_object());
    else
        context_refuse(request, "there are no skills");
}

/* The person's own skills lie outside the workspace, so the query's reply has their text. */
static void context_on_skill_found(struct lookup *lookup, struct message *reply, const struct error *failure)
{
    struct error err;
    if (failure && failure->kind == ERROR_DENIED && json_true(lookup->arguments, "own")) {
        if (!json_string(lookup->arguments, "describe"))
            events_emit(run_events(lookup->run), refusals_event(NULL, "read", "built-in", "outside the skill's folder"),
                        VIEW(""));
        lookup_end(lookup, failure);
    } else if (!failure && json_true(reply->json, "personal") && json_true(lookup->arguments, "own")) {
        lookup_end(lookup, lookup_accept(lookup, reply, &err) ? NULL : &err);
    } else if (lookup_take_place(lookup, reply, failure)) {
        lookup_submit(lookup);
    }
}

static cJSON *context_skill_at(const struct request *request)
{
    int64_t index = json_integer(request_json(request), "index", -1);
    return cJSON_GetArrayItem(agent_turn(request_agent(request))->skills,
                              index > INT16_MAX || index < 0 ? -1 : (int)index);
}

static bool context_accept_offer(struct lookup *lookup, struct message *answer, struct error *err)
{
    context_mask_and_cut(lookup, answer);
    size_t length = 0;
    uint32_t code = 0;
    for (size_t count = 0; count < MAX_DESCRIPTION && length < answer->body.len; count++)
        length += utf8_decode(view_from(buf_view(&answer->body), length), &code);
    buf_truncate(&answer->body, length);
    if (!context_record(lookup, "skill_offered", lookup->path, length, err))
        return false;
    json_set_bool(context_skill_at(lookup->request), "offered", true);
    return true;
}

void context_serve_skill_offer(struct request *request)
{
    static const struct lookup_ops ops = {"find_skill_file", "attach", EFFECT_NONE, context_on_skill_found,
                                          context_accept_offer};
    const cJSON *skill = context_skill_at(request);
    if (!json_string(skill, "folder")) {
        context_refuse(request, "there is no such skill");
        return;
    }
    cJSON *arguments = json_copy(skill);
    json_set_string(arguments, "describe", json_text(skill, "name"));
    lookup_start(request, &ops, VIEW("SKILL.md"), arguments);
}

static bool context_accept_skill(struct lookup *lookup, struct message *answer, struct error *err)
{
    cJSON *fields = json_get(answer->json, "fields");
    json_set_string(fields, "path", lookup->path);
    json_set_bool(fields, "own", json_true(lookup->arguments, "own"));
    return context_record(lookup, "skill", lookup->path, context_mask_and_cut(lookup, answer), err);
}

void context_serve_skill(struct request *request)
{
    static const struct lookup_ops ops = {"find_skill_file", "attach", EFFECT_NONE, context_on_skill_found,
                                          context_accept_skill};
    const char *file = json_text(request_json(request), "file");
    const cJSON *skill = NULL;
    AUTO_BUF struct buf names = {0};
    struct error err;
    cJSON_ArrayForEach(skill, agent_turn(request_agent(request))->skills) {
        if (json_true(skill, "offered") && json_is(skill, "name", json_text(request_json(request), "name")))
            break;
        if (json_true(skill, "offered"))
            buf_format(&names, " %s", json_text(skill, "name"));
    }
    if (skill && *file != '.' && !strstr(file, "/.")) {
        lookup_start(request, &ops, view_of(*file ? file : "SKILL.md"), json_copy(skill));
        return;
    }
    if (skill)
        error_format(&err, ERROR_INVALID,
                     "file must be a path within the skill's folder, with no part that starts with a dot");
    else
        error_format(&err, ERROR_NOT_FOUND, "there is no such skill. The skills are:%s",
                     names.len ? buf_string(&names) : " none");
    request_refuse(request, &err);
}
