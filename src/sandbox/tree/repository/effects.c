#include "sandbox/tree/repository/effects.h"

#include "core/os/file.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/repository/blob.h"
#include "sandbox/tree/repository/following.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORDS "records"
/* As for the diffs of files. */
#define MAX_LOADED MIB(32)
#define MAX_LOADED_FILE MIB(4)
#define MAX_POINTER KIB(1)

/* One answer's effects in the making. */
struct adding {
    struct git_effects *effects;
    struct tree *tree;
    const struct generation *generation;
    const struct site *site;
    int blobs;
    bool compares;
    struct map files; /* the changes that land with them, by name */
};

void git_effects_free(struct git_effects *effects)
{
    for (size_t i = 0; i < effects->changes.count; i++) {
        free(effects->items[i].where);
        buf_free(&effects->items[i].before);
    }
    free(effects->items);
    changes_free(&effects->changes);
    map_free(&effects->known, NULL);
    strings_free(&effects->large);
    *effects = (struct git_effects){0};
}

/* Takes `name` and `where`. */
static struct change *effects_push(struct git_effects *effects, size_t root, char *name, char *where)
{
    size_t count = effects->changes.count;
    *ARRAY_PUSH(effects->items, count) = (struct git_effect){.where = where};
    struct change *change = ARRAY_PUSH(effects->changes.items, effects->changes.count);
    *change = (struct change){.place = {root, string_copy(name), name, false}, .unit = -1};
    return change;
}

void git_effects_add_directory(struct git_effects *effects, const struct site *site, bool created)
{
    struct change *change = effects_push(effects, site->root, string_copy(site->name), string_copy(RECORDS));
    change->place.folder = true;
    change->after = (struct node){.kind = NODE_FOLDER, .mode = 0755};
    change->before = created ? (struct node){0} : change->after;
}

void git_effects_add_settings(struct git_effects *effects, const struct site *site)
{
    git_effects_add_directory(effects, site, false);
    struct place *place = &effects->changes.items[effects->changes.count - 1].place;
    free(place->name);
    place->name = path_join(site->name, "refs");
}

static void effects_add_record(const struct adding *adding, struct view fields)
{
    struct git_effects *effects = adding->effects;
    AUTO_FREE char *name = field_take(&fields);
    struct view before = {0};
    struct view after = {0};
    (void)(field_next(&fields, &before) && field_next(&fields, &after));
    struct change *change =
        effects_push(effects, adding->site->root, path_join(adding->site->name, name), string_copy(RECORDS));
    (void)map_slot(&effects->known, view_of(change->place.name));
    change->before = blob_node_of(before);
    change->after =
        after.len || before.len ? blob_node_of(after) : (struct node){NODE_FILE, 0644, .digest = digest_of(after)};
    buf_append(&change->content, after);
    buf_append(&effects->items[effects->changes.count - 1].before, before);
}

char *git_effects_name_large(const char *id)
{
    return string_format("lfs/objects/%.2s/%.2s/%s", id, id + 2, id);
}

char *git_effects_find_large(const struct generation *generation, const struct site *site, const char *id)
{
    AUTO_FREE char *name = git_effects_name_large(id);
    AUTO_FREE char *incoming = generation_path(generation, site, GENERATION_INCOMING);
    AUTO_FREE char *store = generation_store_path(generation, site);
    const char *folders[] = {incoming, store};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        AUTO_FREE char *path = path_join(folders[i], name);
        if (access(path, F_OK) == 0)
            return string_copy(path);
    }
    return NULL;
}

/* Leaves `large` empty unless the blob is a pointer of Git LFS. */
static void effects_follow_pointer(struct blob *large, const struct adding *adding, const struct blob *blob)
{
    AUTO_BUF struct buf text = {0};
    if (blob->node.kind == NODE_FILE)
        blob_load(&text, blob, adding->blobs, MAX_POINTER);
    struct node node = blob->node;
    if (!blob_follow_pointer(&node, buf_view(&text)))
        return;
    const char *id = node.digest.hex;
    *large = (struct blob){.node = node, .file = git_effects_find_large(adding->generation, adding->site, id)};
    if (large->file && !strings_contain(&adding->effects->large, id))
        strings_add(&adding->effects->large, id);
}

static bool effects_match(const struct node *file, const struct node *version)
{
    return node_same_content(file, version) && (file->kind != NODE_FILE || !((file->mode ^ version->mode) & S_IXUSR));
}

/* What the real work tree has at `name`. Of a file that may not be read nothing is learnt. */
static bool effects_examine(struct node *node, struct tree *tree, const char *name)
{
    AUTO_PLACE struct place place = {0, string_copy(name), string_copy(name), false};
    return workspace_may_read(tree->workspace, &tree->rules, name, false) &&
           workspace_examine(tree->workspace, node, &place, &(struct error){0});
}

static void effects_add_version(struct adding *adding, struct view fields)
{
    struct git_effects *effects = adding->effects;
    AUTO_FREE char *path = field_take(&fields);
    AUTO_FREE char *where = field_take(&fields);
    AUTO_FREE char *from_real = field_take(&fields);
    AUTO_FREE char *name = path_join(adding->site->work_tree, path);
    AUTO_BLOB struct blob before = {0};
    AUTO_BLOB struct blob after = {0};
    AUTO_BLOB struct blob large = {0};
    blob_read(&before, &fields);
    blob_read(&after, &fields);
    effects_follow_pointer(&large, adding, &after);
    AUTO_FREE char *key = string_format("%o %s %s", after.node.mode, after.node.digest.hex, name);
    (void)map_slot(&effects->known, view_of(key));

    const struct change *landing = map_get(&adding->files, view_of(name));
    struct node file = landing ? landing->after : (struct node){0};
    bool same = (landing || effects_examine(&file, adding->tree, name)) &&
                (effects_match(&file, &after.node) || (large.node.kind && effects_match(&file, &large.node)));
    /* The file's own effect stands for this one. A commit of the person's own edit writes nothing of the draft's. */
    if (same && (landing || (*from_real && after.node.kind != NODE_ABSENT)))
        return;
    bool of_index = string_equal(where, "index");
    struct change *change =
        effects_push(effects, 0, string_copy(name), string_format("%s%s", of_index ? "" : "commit ", where));
    struct git_effect *effect = &effects->items[effects->changes.count - 1];
    const struct blob *brought = large.file ? &large : &after;
    change->before = before.node;
    change->after = brought->node;
    effect->shown = !same || !*from_real;
    enum path_class class = workspace_classify(adding->tree->workspace, &adding->tree->rules, name, false, NULL);
    /* Git would come to track a hidden file of the person's, and its next checkout would overwrite that. */
    if (class == PATH_HIDDEN && !before.node.kind && !landing &&
        faccessat(adding->tree->layout->roots[0].fd, name, F_OK, 0) == 0)
        change->before.kind = NODE_FILE;
    /* The gate judges a link by its target, and shows a guarded file whatever else there is to show. */
    bool guarded = class == PATH_GUARDED;
    if (!(adding->compares && effect->shown && effects->loaded < MAX_LOADED) && !guarded &&
        after.node.kind != NODE_LINK)
        return;
    blob_load(&change->content, brought, adding->blobs, MAX_LOADED_FILE);
    blob_load(&effect->before, &before, adding->blobs, MAX_LOADED_FILE);
    effects->loaded += change->content.len + effect->before.len;
}

void git_effects_add(struct git_effects *effects, struct tree *tree, const struct generation *generation,
                     const struct generation_entry *entry, const struct changes *files)
{
    AUTO_FREE char *path = generation_path(generation, &entry->site, FOLLOWING_JOB "/" CARRY_BLOBS);
    AUTO_FD int blobs = open(path, O_RDONLY | O_CLOEXEC);
    struct adding adding = {effects, tree, generation, &entry->site, blobs, files != NULL, {0}};
    for (size_t i = 0; files && i < files->count; i++)
        if (files->items[i].place.root == 0)
            *map_slot(&adding.files, view_of(files->items[i].place.name)) = &files->items[i];
    struct view rest = buf_view(&entry->derived.fields);
    struct view value;
    for (char tag; field_next_tagged(&rest, &tag, &value);)
        if (tag == CARRY_RECORD)
            effects_add_record(&adding, value);
        else if (tag == CARRY_VERSION)
            effects_add_version(&adding, value);
    map_free(&adding.files, NULL);
}

bool git_effects_cover(const struct git_effects *judged, const struct git_effects *later)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&later->known, &position));)
        if (!map_has(&judged->known, view_of(entry->key)))
            return false;
    return true;
}

static void effects_send_content(struct task *task, const struct node *node, struct view content)
{
    if (!node->digest.hex[0] || node->size != content.len || content.len > MAX_LOADED_FILE)
        return;
    cJSON *report = message_new("content");
    json_set_string(report, "sha256", node->digest.hex);
    task_report(task, report, content);
}

size_t git_effects_report(struct git_effects *effects, struct tree *tree, struct task *task, bool drafted)
{
    struct changes told = {0};
    struct survey survey = {.changes = &told,
                            .remarks = memory_new(effects->changes.count + 1, sizeof *survey.remarks)};
    for (size_t i = 0; i < effects->changes.count; i++) {
        const struct change *change = &effects->changes.items[i];
        const struct git_effect *effect = &effects->items[i];
        struct ruling why;
        (void)workspace_learn_tracked(tree->workspace, change->place.name);
        enum path_class class = path_classify_change(&tree->rules, change, &why);
        bool refused = class == PATH_DENIED || class == PATH_SEALED ||
                       (class == PATH_HIDDEN && change->before.kind != NODE_ABSENT);
        effects->forbidden |= refused;
        if (drafted && !refused && !change->place.folder)
            continue;
        bool listed = !drafted && (effect->shown || class == PATH_GUARDED);
        survey.remarks[told.count] =
            (struct remark){.showing = listed ? SHOWN_LISTED : SHOWN_GIT,
                            .guard = listed && class == PATH_GUARDED ? string_copy(why.rule) : NULL,
                            .in_git = effect->where};
        *ARRAY_PUSH(told.items, told.count) = *change;
        told.items[told.count - 1].drafted = drafted;
        if (!listed || refused)
            continue;
        effects_send_content(task, &change->before, buf_view(&effect->before));
        effects_send_content(task, &change->after, buf_view(&change->content));
    }
    report_changes(task, &told, &survey);
    survey_free(&survey);
    free(told.items);
    return told.count;
}
