#include "core/gate/context/attachment.h"

#include "core/base/encoding.h"
#include "core/gate/state.h"
#include "core/proto/quotation.h"

enum { MAX_NAMES = 500 };

struct fetch {
    struct buf *out;
    struct error *err;
    bool done;
};

static bool is_readable(const struct run *run, const struct place *place)
{
    return path_is_readable(path_classify(&run->rules, place->name, place->folder, NULL));
}

bool attachment_find(struct place *place, struct run *run, const char *path, enum node_kind kind)
{
    const struct workspace_ops *files = run->parts->workspace;
    struct node node = {0};
    struct error err;
    return files->resolve(run->workspace, place, path, true, &err) && is_readable(run, place) &&
           files->examine(run->workspace, &node, place, &err) && node.kind == kind;
}

bool attachment_decode(struct buf *out, const struct run *run, struct view bytes, struct error *err)
{
    if (!encoding_is_utf16(bytes) && view_find_byte(bytes, 0) != NOT_FOUND)
        return error_set(err, ERROR_INVALID, "it is a binary file");
    AUTO_BUF struct buf text = {0};
    struct error ignored;
    quotation_decode(&text, bytes, &ignored);
    secrets_mask(out, run_secrets(run), buf_view(&text));
    return true;
}

static bool read_file(struct buf *out, struct run *run, const struct place *place, struct error *err)
{
    struct reading reading = {0};
    bool done = run->parts->workspace->read(run->workspace, &reading, place, 1, &run->rules, err);
    AUTO_BUF struct buf bytes = reading.bytes;
    return done && attachment_decode(out, run, buf_view(&bytes), err);
}

static bool list_folder(struct buf *out, struct run *run, const struct place *folder, struct error *err)
{
    const struct workspace_ops *files = run->parts->workspace;
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    if (!files->entries(run->workspace, &names, folder, err))
        return false;
    strings_sort(&names);
    for (size_t i = 0; i < size_min(names.count, MAX_NAMES); i++) {
        AUTO_FREE char *path = string_format("./%s/%s", folder->name, names.items[i]);
        AUTO_PLACE struct place place = {0};
        if (files->resolve(run->workspace, &place, path, false, err) && is_readable(run, &place) &&
            !string_equal(names.items[i], ".git"))
            buf_format(&text, "%s%s\n", place.name, place.folder ? "/" : "");
    }
    if (names.count > MAX_NAMES)
        buf_append_string(&text, "[and more]\n");
    secrets_mask(out, run_secrets(run), buf_view(&text));
    return true;
}

static void perform(struct action *action)
{
    const struct fetch *fetch = action->owner;
    const struct place *place = action->effects[0].place;
    struct error err;
    bool done = (place->folder ? list_folder : read_file)(fetch->out, action->run, place, &err);
    if (done || err.kind != ERROR_DENIED) {
        action_finish(action, done ? NULL : &err);
        return;
    }
    struct ruling why;
    ruling_set(&why, "built-in", "hard link to an unreadable file");
    action_violate(action, &action->effects[0], &why);
}

static void finished(struct action *action, const struct error *failure)
{
    struct fetch *fetch = action->owner;
    fetch->done = !failure;
    if (failure)
        *fetch->err = *failure;
}

/* A read is allowed or denied and never asks, so the action has finished before its storage goes. */
bool attachment_read(struct buf *out, struct run *run, const struct place *place, struct error *err)
{
    static const struct action_ops ops = {.perform = perform, .finished = finished};
    struct fetch fetch = {.out = out, .err = err};
    struct action action = {.ops = &ops, .owner = &fetch, .origin = agent_origin(run_parts(run)->agents)};
    action_add(&action, (struct effect){.kind = place->folder ? EFFECT_LIST : EFFECT_READ, .place = place});
    action_submit(run_actions(run), &action);
    return fetch.done;
}
