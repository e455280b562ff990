#include "core/gate/files/reads.h"

#include "core/base/encoding.h"
#include "core/gate/context/attachment.h"
#include "core/gate/state.h"
#include "core/proto/quotation.h"

#include <stdlib.h>
#include <string.h>

struct lookup {
    struct action action;
    struct place place;
    struct request *request;
    struct walk *walk;
    cJSON *fields; /* of the reply */
    struct buf text;
};

bool reads_resolve(struct run *run, struct place *place, const char *path, bool follow, struct error *err)
{
    if (run->parts->workspace->resolve(run->workspace, place, path, follow, err))
        return true;
    if (err->kind != ERROR_DENIED)
        return false;
    *place = (struct place){.root = ROOT_OUTSIDE, .name = string_copy(path)};
    return true;
}

static bool announce(const struct lookup *lookup, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    quotation_decode(&text, buf_view(&lookup->text), err);
    return instructions_announce(lookup->action.run, "project", lookup->place.name, buf_view(&text), err);
}

/* Masks are put into bytes and taken out of them as UTF-8, and the agent would decode the value past that. */
static bool check_maskable(const struct lookup *lookup, struct view bytes, struct error *err)
{
    CLEANUP(buf_wipe) struct buf text = {0};
    AUTO_BUF struct buf masked = {0};
    if (!encoding_is_utf16(bytes) || !encoding_to_utf8(&text, bytes, NULL))
        return true;
    secrets_mask(&masked, run_secrets(lookup->action.run), buf_view(&text));
    return view_equal(buf_view(&masked), buf_view(&text)) ||
           error_set(err, ERROR_INVALID,
                     "%s holds a secret that cannot be masked in UTF-16; ask the user to save it as UTF-8",
                     lookup->place.name);
}

static void perform_read(struct action *action)
{
    struct lookup *lookup = action->owner;
    struct run *run = action->run;
    struct reading reading = {0};
    struct error err;
    int64_t line = json_integer(request_json(lookup->request), "from_line", 1);
    bool done = run->parts->workspace->read(run->workspace, &reading, &lookup->place, line > 1 ? (uint64_t)line : 1,
                                            &run->rules, &err);
    AUTO_BUF struct buf bytes = reading.bytes;
    secrets_mask(&lookup->text, run_secrets(run), view_slice(buf_view(&bytes), 0, reading.gap_at));
    size_t gap_at = lookup->text.len;
    secrets_mask(&lookup->text, run_secrets(run), view_from(buf_view(&bytes), reading.gap_at));
    if (!done && err.kind == ERROR_DENIED) {
        struct ruling why;
        ruling_set(&why, "built-in", "hard link to an unreadable file");
        action_violate(action, &action->effects[0], &why);
        return;
    }
    done = done && check_maskable(lookup, buf_view(&bytes), &err) && (action->origin.call || announce(lookup, &err));
    lookup->fields = json_new_object();
    json_set_view(lookup->fields, "path", view_of(lookup->place.name));
    json_set_integer(lookup->fields, "size", (int64_t)reading.node.size);
    json_set_integer(lookup->fields, "first_line", (int64_t)reading.first_line);
    if (reading.node.digest.hex[0])
        json_set_string(lookup->fields, "sha256", reading.node.digest.hex);
    else
        json_set_integer(lookup->fields, "gap_at", (int64_t)gap_at);
    action_finish(action, done ? NULL : &err);
}

static void on_walked(void *context, struct view text, const struct error *failure)
{
    struct lookup *lookup = context;
    secrets_mask(&lookup->text, run_secrets(lookup->action.run), text);
    action_finish(&lookup->action, failure);
}

static void perform_walk(struct action *action)
{
    struct lookup *lookup = action->owner;
    struct run *run = action->run;
    AUTO_BUF struct buf ignores = {0};
    if (run->parts->user_ignores)
        run->parts->user_ignores(&ignores, &run->sandbox_setup);
    struct walk_request request = {
        .start = &lookup->place,
        .glob = json_string(request_json(lookup->request), "glob"),
        .pattern = action->effects[0].text,
        .rules = &run->rules,
        .user_ignores = buf_view(&ignores),
    };
    struct error err;
    lookup->walk = run->parts->workspace->walk(run->workspace, run_loop(run), &request, on_walked, lookup, &err);
    if (!lookup->walk)
        action_finish(action, &err);
}

static void stop_walk(struct action *action)
{
    struct lookup *lookup = action->owner;
    struct error err;
    action->run->parts->workspace->cancel_walk(lookup->walk);
    error_format(&err, ERROR_INTERRUPTED, "interrupted before it finished");
    action_finish(action, &err);
}

static void finished(struct action *action, const struct error *failure)
{
    struct lookup *lookup = action->owner;
    if (!failure && action->origin.call)
        instructions_touch(action->run, &lookup->place);
    request_reply(lookup->request, failure, lookup->fields, buf_view(&lookup->text));
    place_free(&lookup->place);
    buf_free(&lookup->text);
    free(lookup);
}

static void submit(struct request *request, enum effect_kind kind)
{
    struct run *run = request_run(request);
    static const struct action_ops read_ops = {.perform = perform_read, .finished = finished};
    static const struct action_ops walk_ops = {.perform = perform_walk, .stop = stop_walk, .finished = finished};
    const char *path = json_text(request_json(request), "path");
    struct place place = {0};
    struct error err;
    if (!reads_resolve(run, &place, *path ? path : ".", true, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct lookup *lookup = memory_new(1, sizeof *lookup);
    lookup->place = place;
    lookup->request = request;
    lookup->action = (struct action){
        .ops = kind == EFFECT_READ ? &read_ops : &walk_ops, .owner = lookup, .origin = request_origin(request)};
    const char *pattern = kind == EFFECT_SEARCH ? json_text(request_json(lookup->request), "pattern") : NULL;
    action_add(&lookup->action, (struct effect){.kind = kind, .place = &lookup->place, .text = pattern});
    action_submit(run_actions(run), &lookup->action);
}

void reads_serve_read(struct request *request)
{
    submit(request, EFFECT_READ);
}

void reads_serve_list(struct request *request)
{
    submit(request, EFFECT_LIST);
}

void reads_serve_search(struct request *request)
{
    submit(request, EFFECT_SEARCH);
}

static bool is_instruction_file(struct run *run, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    AUTO_PLACE struct place place = {0};
    return (string_equal(name, "AGENTS.md") || string_equal(name, "CLAUDE.md")) &&
           attachment_find(&place, run, path, NODE_FILE);
}

void reads_serve_instructions(struct request *request)
{
    struct run *run = request_run(request);
    if (is_instruction_file(run, json_text(request_json(request), "path"))) {
        submit(request, EFFECT_READ);
        return;
    }
    struct error err;
    error_format(&err, ERROR_NOT_FOUND, "there is no such instruction file");
    request_refuse(request, &err);
}
