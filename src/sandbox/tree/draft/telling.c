#include "sandbox/tree/draft/telling.h"

#include "core/os/peer.h"
#include "sandbox/tree/draft/catch_up.h"
#include "sandbox/tree/draft/units.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/state.h"

#include <stdlib.h>

enum { BATCH_CHANGES = 100, MAX_UNITS = 1000 };
/* Of one change to the draft, the clients get at most this much. They list the rest without a diff. */
#define MAX_DIFFS MIB(32)
#define MAX_DIFF_FILE MIB(4)

struct telling {
    bool paused;
    struct manifest_cursor cursor;
    struct map files; /* the digest of what was said of each name, or NULL once it has gone */
    int64_t file_count;
    struct map units;   /* the paths that are or were output */
    struct digest rest; /* of what the last batch had besides its files */
    int64_t serial;
};

/* One or more notices in the making. */
struct batch {
    struct tree *tree;
    cJSON *notice;
    size_t count;
    size_t room;
    bool revised;
};

static void telling_forget(struct telling *telling)
{
    map_free(&telling->files, free);
    map_free(&telling->units, NULL);
    telling->file_count = 0;
}

void telling_free(struct telling *telling)
{
    if (!telling)
        return;
    telling_forget(telling);
    free(telling);
}

static struct digest telling_digest(const cJSON *json)
{
    AUTO_BUF struct buf text = {0};
    json_write(&text, json);
    return digest_of(buf_view(&text));
}

static void telling_begin_batch(struct batch *batch)
{
    batch->notice = message_new("draft");
    batch->count = 0;
    json_set_string(batch->notice, "id", batch->tree->draft->id);
    json_set_integer(batch->notice, "serial", batch->tree->draft->manifest.serial);
    json_set(batch->notice, "changes", json_new_array());
    json_set(batch->notice, "gone", json_new_array());
}

static void telling_send(const struct tree *tree, cJSON *notice, struct view body)
{
    peer_send(service_peer(tree->service), notice, body);
    cJSON_Delete(notice);
}

static void telling_send_content(struct batch *batch, const struct draft_path *path, bool base, bool guarded)
{
    const struct node *node = base ? &path->held.base : &path->held.now;
    AUTO_BUF struct buf text = {0};
    if (!node->digest.hex[0] || node->size > MAX_DIFF_FILE || (node->size > batch->room && !guarded) ||
        !(base ? drafting_load_base(&text, batch->tree, path) : drafting_load(&text, batch->tree, path, MAX_DIFF_FILE)))
        return;
    batch->room -= size_min(batch->room, text.len);
    cJSON *notice = message_new("content");
    json_set_string(notice, "sha256", node->digest.hex);
    telling_send(batch->tree, notice, buf_view(&text));
}

static cJSON *telling_describe(struct tree *tree, const struct draft_path *path, enum path_class *class)
{
    const struct held *held = &path->held;
    bool folder = (held->now.kind == NODE_ABSENT ? held->base.kind : held->now.kind) == NODE_FOLDER;
    AUTO_BUF struct buf target = {0};
    (void)!(held->now.kind == NODE_LINK && drafting_load(&target, tree, path, KIB(4)));
    const struct change change = {
        .place = drafting_place(path->name, folder), .before = held->base, .after = held->now, .content = target};
    struct ruling why;
    cJSON *json = json_new_object();
    change_describe(json, &change);
    (void)workspace_learn_tracked(tree->workspace, path->name);
    *class = path_classify_change(&tree->rules, &change, &why);
    if (folder)
        json_set_bool(json, "is_folder", true);
    if (*class == PATH_GUARDED)
        json_set_view(json, "guarded", view_of(why.rule));
    json_set_string(json, "conflict", path->conflict);
    return json;
}

static void telling_tell_path(struct batch *batch, struct draft_path *path)
{
    struct telling *telling = batch->tree->draft->telling;
    if (path->held.kind == HELD_OUTPUT)
        *map_slot(&telling->units, view_of(path->name)) = path;
    enum path_class class = PATH_DENIED;
    AUTO_JSON cJSON *json = drafting_shows(path) ? telling_describe(batch->tree, path, &class) : NULL;
    struct digest digest = json ? telling_digest(json) : (struct digest){0};
    const char *told = map_get(&telling->files, view_of(path->name));
    if (string_equal(told ? told : "", digest.hex))
        return;
    telling->file_count += (json != NULL) - (told != NULL);
    string_replace((char **)map_slot(&telling->files, view_of(path->name)), json ? digest.hex : NULL);
    if (batch->count++ == BATCH_CHANGES) {
        json_set_bool(batch->notice, "more", true);
        telling_send(batch->tree, batch->notice, VIEW(""));
        telling_begin_batch(batch);
    }
    for (int base = 0; class != PATH_DENIED && base <= 1; base++)
        telling_send_content(batch, path, base, class == PATH_GUARDED);
    if (json)
        json_set(json_get(batch->notice, "changes"), NULL, json_copy(json));
    else
        json_set_view(json_get(batch->notice, "gone"), NULL, view_of(path->name));
    batch->revised = true;
}

/* Whether a folder is shown depends on what it holds. */
static void telling_tell_changed(struct batch *batch, bool all)
{
    struct draft *draft = batch->tree->draft;
    AUTO_FREE struct draft_path **paths = all ? manifest_list(&draft->manifest) : NULL;
    for (struct draft_path **each = paths; each && *each; each++)
        telling_tell_path(batch, *each);
    struct map done = {0};
    for (const struct draft_path *path; (path = manifest_next(&draft->manifest, &draft->telling->cursor));)
        for (struct view name = view_of(path->name); name.len && !map_has(&done, name);
             name.len = path_parent_length(name)) {
            struct draft_path *told = manifest_find(&draft->manifest, name);
            (void)map_slot(&done, name);
            if (told)
                telling_tell_path(batch, told);
        }
    map_free(&done, NULL);
}

static bool telling_has_files(const cJSON *summary)
{
    return json_integer(summary, "files", 0) || json_integer(summary, "removed", 0);
}

static cJSON *telling_describe_rest(struct tree *tree)
{
    const struct telling *telling = tree->draft->telling;
    AUTO_STRINGS struct strings names = {0};
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&telling->units, &position));)
        if (((const struct draft_path *)entry->value)->held.kind == HELD_OUTPUT)
            strings_add(&names, entry->key);
    strings_sort(&names);
    cJSON *rest = json_new_object();
    cJSON *ignored = json_set(rest, "ignored", json_new_array());
    for (size_t i = 0; i < size_min(names.count, MAX_UNITS); i++) {
        const cJSON *summary = units_summarise(tree, map_get(&telling->units, view_of(names.items[i])));
        if (telling_has_files(summary))
            json_set(ignored, NULL, json_copy(summary));
    }
    json_set_integer(rest, "files", telling->file_count);
    json_set_string(rest, "paused", tree->draft->paused);
    repository_describe(rest, tree);
    return rest;
}

void telling_flush(struct tree *tree)
{
    static const char *const members[] = {"ignored", "files", "paused", "git", NULL};
    struct draft *draft = tree->draft;
    if (!draft || !draft->live)
        return;
    if (!draft->telling)
        draft->telling = memory_new(1, sizeof *draft->telling);
    struct telling *telling = draft->telling;
    struct batch batch = {.tree = tree, .room = MAX_DIFFS};
    bool reset = manifest_restarts(&draft->manifest, &telling->cursor);
    telling_begin_batch(&batch);
    if (reset) {
        telling_forget(telling);
        json_set_bool(batch.notice, "reset", true);
    }
    telling_tell_changed(&batch, reset);
    AUTO_JSON cJSON *rest = telling_describe_rest(tree);
    struct digest digest = telling_digest(rest);
    /* A request that waits was made for the other branch's files. */
    batch.revised |= reset || telling->serial != draft->manifest.serial || telling->paused != (draft->paused != NULL);
    telling->paused = draft->paused != NULL;
    json_copy_members(batch.notice, rest, members);
    json_set_bool(batch.notice, "revised", batch.revised);
    if (batch.revised || !digest_equal(&digest, &telling->rest))
        telling_send(tree, batch.notice, VIEW(""));
    else
        cJSON_Delete(batch.notice);
    telling->rest = digest;
    telling->serial = draft->manifest.serial;
}

void telling_catch_up(struct tree *tree)
{
    /* Whatever needs the draft next says why this failed. */
    (void)!catch_up(tree, CATCH_UP_TO_READ, &(struct error){0});
    telling_flush(tree);
}

void telling_warn(struct tree *tree)
{
    if (!tree->draft || !tree->draft->untold)
        return;
    AUTO_FREE struct draft_path **paths = manifest_list(&tree->draft->manifest);
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    tree->draft->untold = false;
    for (struct draft_path **each = paths; *each; each++) {
        if ((*each)->contested && !(*each)->warned)
            strings_add(&names, (*each)->name);
        (*each)->warned = (*each)->contested;
    }
    repository_name_some(&text, "Both the draft and the real tree have changes to ", &names);
    if (!names.count)
        return;
    buf_append_string(&text, ". Where both changed a file, only the draft's version is seen here.");
    telling_send(tree, message_new("contested"), buf_view(&text));
}

cJSON *telling_summarise(struct tree *tree)
{
    const struct draft *draft = tree->draft;
    cJSON *summary = json_new_object();
    json_set_string(summary, "id", draft->id);
    if (string_equal(draft->id, DRAFT_OF_EXEC))
        json_set_raw(summary, "session_id", VIEW("null"));
    else
        json_set_string(summary, "session_id", draft->id);
    json_set_integer(summary, "updated_ms", draft->manifest.stepped);
    cJSON *files = json_set(summary, "files", json_new_array());
    cJSON *conflicts = json_set(summary, "conflicts", json_new_array());
    cJSON *ignored = json_set(summary, "ignored", json_new_array());
    AUTO_FREE struct draft_path **paths = manifest_list(&draft->manifest);
    for (struct draft_path **each = paths; *each; each++) {
        const struct draft_path *path = *each;
        if (path->held.kind == HELD_OUTPUT || drafting_shows(path))
            json_set_view(path->held.kind == HELD_OUTPUT ? ignored : files, NULL, view_of(path->name));
        if (path->conflict)
            json_set_view(conflicts, NULL, view_of(path->name));
    }
    repository_describe(summary, tree);
    repository_describe_stays(summary, tree);
    return summary;
}
