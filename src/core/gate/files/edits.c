#include "core/gate/files/edits.h"

#include "core/gate/files/landing.h"
#include "core/gate/files/reads.h"
#include "core/gate/state.h"

enum { MAX_CHANGES = 1000, NEW_FILE_MODE = 0666 };

static bool check_expectation(const struct change *change, const char *expect, struct error *err)
{
    const char *name = change->place.name;
    bool exists = change->before.kind != NODE_ABSENT;
    if (change->before.kind == NODE_FOLDER)
        return error_set(err, ERROR_INVALID, "%s is a folder, not a file", *name ? name : ".");
    if (!exists && change->after.kind == NODE_ABSENT)
        return error_set(err, ERROR_NOT_FOUND, "%s does not exist", name);
    if (!expect && change->after.kind == NODE_ABSENT)
        return true;
    if (string_equal(expect, "absent"))
        return !exists || error_set(err, ERROR_STALE, "%s already exists; read all of it before replacing it", name);
    if (!exists || !change->before.digest.hex[0] || !string_equal(expect, change->before.digest.hex))
        return error_set(err, ERROR_STALE, "%s changed since it was read; read it again", name);
    return true;
}

/* A hard link is as unreadable as its strictest name. Once changed, undo would bring its content back as a file of its
 * own, which anyone may read. */
static bool check_other_names(struct run *run, const struct change *change, struct error *err)
{
    if (change->before.kind != NODE_FILE || !change->use.linked)
        return true;
    struct reading reading = {0};
    bool readable = run->parts->workspace->read(run->workspace, &reading, &change->place, 1, &run->rules, err);
    buf_free(&reading.bytes);
    if (readable || err->kind != ERROR_DENIED)
        return readable;
    struct ruling why;
    ruling_set(&why, "built-in", "hard link to an unreadable file");
    cJSON *event =
        events_violation(run_events(run), change->after.kind == NODE_ABSENT ? "remove" : "write", &why, err->message);
    const struct origin origin = agent_origin(run_parts(run)->agents);
    origin_describe(event, &origin);
    json_set_view(event, "path", view_of(change->place.name));
    events_emit(run_events(run), event, VIEW(""));
    return false;
}

/* Of a file that may not be read, nothing is learnt, not even whether a guess at its digest is right. The judge then
 * refuses the change, unless it creates a hidden file. */
static bool look_before(struct run *run, struct change *change, const char *expect, struct error *err)
{
    if (change->place.root == ROOT_OUTSIDE)
        return true;
    enum path_class class = path_classify(&run->rules, change->place.name, change->place.folder, NULL);
    if (class == PATH_DENIED)
        return true;
    if (!run->parts->workspace->examine(run->workspace, &change->before, &change->place, err))
        return false;
    if (class == PATH_HIDDEN && change->before.kind != NODE_ABSENT) {
        change->before = (struct node){.kind = change->before.kind};
        return true;
    }
    if (class == PATH_SEALED || run_mode(run) == MODE_PLAN)
        return true;
    run->parts->workspace->find_use(run->workspace, &(struct changes){change, 1});
    /* The landing would refuse a file that is being written too, but only after the person had been asked. */
    return check_other_names(run, change, err) && check_expectation(change, expect, err) &&
           (!change->use.written || change_refuse_written(change->place.name, err));
}

/* The model edits what it was shown, in which a mask stands for a value that must not be lost. */
static bool restore_secrets(struct run *run, struct change *change, struct error *err)
{
    if (change->place.root == ROOT_OUTSIDE || !secrets_has_mask(run_secrets(run), buf_view(&change->content)))
        return true;
    struct reading reading = {0};
    bool known = !change->before.digest.hex[0] ||
                 run->parts->workspace->read(run->workspace, &reading, &change->place, 1, &run->rules, err);
    AUTO_BUF struct buf before = reading.bytes;
    if (!known || !secrets_restore(&change->content, run_secrets(run), buf_view(&before), err))
        return false;
    change->after.size = change->content.len;
    change->after.digest = digest_of(buf_view(&change->content));
    return true;
}

static bool parse_change(struct run *run, struct change *change, const cJSON *item, struct view *contents,
                         struct error *err)
{
    bool remove = json_true(item, "remove");
    int64_t length = json_integer(item, "length", 0);
    if (length < 0 || (uint64_t)length > contents->len)
        return error_set(err, ERROR_INVALID, "the change's content is missing");
    if ((uint64_t)length > WORKSPACE_MAX_FILE)
        return error_set(err, ERROR_INVALID, "a file of more than %zu MiB cannot be written", WORKSPACE_MAX_FILE >> 20);
    if (!reads_resolve(run, &change->place, json_text(item, "path"), !remove, err))
        return false;
    struct view content = view_slice(*contents, 0, (size_t)length);
    *contents = view_from(*contents, content.len);
    if (!remove) {
        buf_append(&change->content, content);
        change->after =
            (struct node){.kind = NODE_FILE, .mode = NEW_FILE_MODE, .size = content.len, .digest = digest_of(content)};
    }
    if (!look_before(run, change, json_string(item, "expect"), err))
        return false;
    if (!remove && change->before.kind == NODE_FILE)
        change->after.mode = change->before.mode;
    return restore_secrets(run, change, err);
}

/* A file that moves takes the mode and the attributes of the removal before it. Whoever may read a file that is made
 * executable may run it. */
static void settle_mode(struct run *run, struct change *change, const struct change *previous, const cJSON *item)
{
    if (change->after.kind != NODE_FILE)
        return;
    if (json_true(item, "moved") && previous && previous->before.kind == NODE_FILE) {
        change->after.mode = previous->before.mode & 0777;
        change->exact_mode = true;
        change->attributes = run->parts->workspace->attributes(run->workspace, &previous->place);
    }
    if (json_true(item, "executable"))
        change->after.mode |= (change->after.mode & 0444) >> 2;
    else if (json_get(item, "executable"))
        change->after.mode &= ~0111U;
}

static bool parse_changes(struct run *run, struct changes *changes, const struct request *request, struct error *err)
{
    struct view contents = request_body(request);
    AUTO_STRINGS struct strings names = {0};
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, json_array(request_json(request), "changes")) {
        if (changes->count == MAX_CHANGES)
            return error_set(err, ERROR_INVALID, "one call can change at most %d files", MAX_CHANGES);
        struct change *change = ARRAY_PUSH(changes->items, changes->count);
        if (!parse_change(run, change, item, &contents, err))
            return false;
        settle_mode(run, change, changes->count > 1 ? change - 1 : NULL, item);
        if (strings_contain(&names, change->place.name))
            return error_set(err, ERROR_INVALID, "%s is named twice in one change", change->place.name);
        strings_add(&names, change->place.name);
    }
    return changes->count > 0 || error_set(err, ERROR_INVALID, "the change names no file");
}

static void on_landed(void *context, const struct changes *changes, const struct error *failure)
{
    cJSON *fields = json_new_object();
    cJSON *paths = json_set(fields, "paths", json_new_array());
    cJSON *digests = json_set(fields, "digests", json_new_array());
    for (size_t i = 0; i < changes->count && !failure; i++) {
        json_set_view(paths, NULL, view_of(changes->items[i].place.name));
        json_set_string(digests, NULL, changes->items[i].after.digest.hex);
    }
    request_reply(context, failure, fields, VIEW(""));
}

void edits_serve(struct request *request)
{
    struct run *run = request_run(request);
    AUTO_CHANGES struct changes changes = {0};
    struct error err;
    if (parse_changes(run, &changes, request, &err))
        landing_submit(run, &changes, &(struct landing_origin){.origin = request_origin(request)}, on_landed, request);
    else
        request_refuse(request, &err);
}
