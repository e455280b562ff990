#include "sandbox/tree/context/skills.h"

#include "core/os/file.h"
#include "core/proto/quotation.h"
#include "sandbox/tree/context/attachments.h"
#include "sandbox/tree/context/skill_files.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SKILLS = 100 };

/* The person's shelves come first, so that a repository cannot replace one of their skills. */
enum { SHELF_COUNT = 2 * SKILL_SHELF_COUNT };

struct skill {
    const char *name;
    char *folder; /* absolute and real for the person's own, else relative to the work tree; NULL if there is none */
    bool own;
};

static void skill_free(struct skill *skill)
{
    free(skill->folder);
}

/* The caller frees it. NULL for one of the person's if the model can write their home. */
static char *skills_find_shelf(struct tree *tree, size_t shelf)
{
    if (shelf >= SKILL_SHELF_COUNT)
        return shelf < SHELF_COUNT ? string_copy(skill_shelves[shelf - SKILL_SHELF_COUNT]) : NULL;
    AUTO_PLACE struct place home = {0};
    struct error err;
    if (workspace_resolve(&tree->view, &home, tree->folders.home, true, &err) || err.kind != ERROR_DENIED)
        return NULL;
    return string_format("%s/%s", tree->folders.home, skill_shelves[shelf]);
}

static void skills_list_names(struct strings *names, struct tree *tree, size_t shelf)
{
    AUTO_FREE char *path = skills_find_shelf(tree, shelf);
    AUTO_PLACE struct place place = {0};
    struct error err;
    if (path && shelf < SKILL_SHELF_COUNT)
        (void)!folder_list(names, path, &err);
    else if (path && places_find(tree, &place, path, NODE_FOLDER))
        (void)!workspace_entries(&tree->view, names, &place, &err);
    strings_sort(names);
}

/* `name` may be the agent's word, so it must be that of an entry of the shelf. */
static struct skill skills_find(struct tree *tree, size_t shelf, const char *name)
{
    struct skill skill = {.name = name, .own = shelf < SKILL_SHELF_COUNT};
    AUTO_FREE char *path = skills_find_shelf(tree, shelf);
    if (!path || !*name || strchr(name, '/') || string_equal(name, ".") || string_equal(name, ".."))
        return skill;
    AUTO_FREE char *folder = path_join(path, name);
    AUTO_FREE char *file = path_join(folder, "SKILL.md");
    AUTO_PLACE struct place place = {0};
    if (skill.own)
        skill.folder = realpath(folder, NULL);
    else if (places_find(tree, &place, file, NODE_FILE))
        skill.folder = string_copy(folder);
    return skill;
}

/* The first name beyond a shelf's limit is listed without a folder. */
static void skills_list_shelf(cJSON *list, struct tree *tree, size_t shelf)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FREE char *path = skills_find_shelf(tree, shelf);
    skills_list_names(&names, tree, shelf);
    for (size_t i = 0; i < size_min(names.count, MAX_SKILLS + 1); i++) {
        CLEANUP(skill_free) struct skill skill = skills_find(tree, shelf, names.items[i]);
        if (!skill.folder && i < MAX_SKILLS)
            continue;
        cJSON *entry = json_set(list, NULL, json_new_object());
        json_set_integer(entry, "shelf", (int64_t)shelf);
        json_set_view(entry, "shelf_path", view_of(path));
        json_set_view(entry, "name", view_of(skill.name));
        if (i < MAX_SKILLS)
            json_set_view(entry, "folder", view_of(skill.folder));
    }
}

static void skills_list(void *context, struct task *task, struct message *order)
{
    (void)order;
    cJSON *reply = json_new_object();
    json_set_bool(reply, "final", true);
    cJSON *list = json_set(json_set(reply, "fields", json_new_object()), "skills", json_new_array());
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++)
        skills_list_shelf(list, context, shelf);
    task_reply(task, NULL, reply, VIEW(""));
}

static char *skills_locate(const struct skill *skill, const char *file, struct error *err)
{
    return skill->own ? skill_file_locate(skill->folder, file, err) : path_join(skill->folder, file);
}

/* A file in the workspace is answered with its place, for the gate to judge, even if it is part of the person's skill.
 * Policy says nothing of the person's other skill files, so their text is the final answer. */
static void skills_reply_with_file(struct tree *tree, struct task *task, const struct skill *skill, const char *file,
                                   const cJSON *request)
{
    cJSON *reply = json_new_object();
    struct error err = {0};
    AUTO_FREE char *path = skills_locate(skill, file, &err);
    json_set_view(reply, "path", view_of(path));
    AUTO_PLACE struct place place = {0};
    if (path && workspace_resolve(&tree->view, &place, path, true, &err)) {
        places_reply(tree, task, &place, reply);
        return;
    }
    AUTO_BUF struct buf bytes = {0};
    cJSON *fields = json_set(reply, "fields", json_new_object());
    json_set_view(fields, "path", view_of(path));
    json_set_bool(fields, "own", skill->own);
    json_set_bool(reply, "final", skill->own);
    json_set_bool(reply, "left_skill", !path && err.kind == ERROR_DENIED && json_is(request, "type", "skill"));
    if (path && skill->own && err.kind == ERROR_DENIED && file_read(&bytes, path, MIB(1), &err))
        attachments_reply(task, reply, buf_view(&bytes), request);
    else
        task_reply(task, &err, reply, VIEW(""));
}

static void skills_find_offer(void *context, struct task *task, struct message *order)
{
    const cJSON *request = json_get(order->json, "arguments");
    CLEANUP(skill_free)
    struct skill skill = skills_find(context, (size_t)json_integer(request, "shelf", -1), json_text(request, "name"));
    if (skill.folder)
        skills_reply_with_file(context, task, &skill, "SKILL.md", request);
    else
        task_reply(task, &(struct error){ERROR_NOT_FOUND, "there is no such skill"}, NULL, VIEW(""));
}

/* Whether its SKILL.md may be read and has a name and a description, as that of an offered skill has. */
static bool skills_is_valid(struct tree *tree, const struct skill *skill)
{
    struct error err;
    AUTO_FREE char *path = skill->folder ? skills_locate(skill, "SKILL.md", &err) : NULL;
    AUTO_PLACE struct place place = {0};
    struct reading reading = {0};
    bool read = false;
    if (path && workspace_resolve(&tree->view, &place, path, true, &err))
        read = workspace_may_read(tree->workspace, &tree->rules, place.name, place.folder) &&
               workspace_read(&tree->view, &reading, &place, 1, &tree->rules, &err);
    else if (path && skill->own)
        read = file_read(&reading.bytes, path, MIB(1), &err);
    AUTO_BUF struct buf bytes = reading.bytes;
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf description = {0};
    quotation_decode(&text, buf_view(&bytes), &err);
    return read && skill_describe(&description, skill->name, buf_view(&text), &err);
}

static void skills_refuse_unknown(struct tree *tree, struct task *task)
{
    AUTO_STRINGS struct strings valid = {0};
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++) {
        AUTO_STRINGS struct strings names = {0};
        skills_list_names(&names, tree, shelf);
        for (size_t i = 0; i < size_min(names.count, MAX_SKILLS); i++) {
            CLEANUP(skill_free) struct skill skill = skills_find(tree, shelf, names.items[i]);
            if (!strings_contain(&valid, skill.name) && skills_is_valid(tree, &skill))
                strings_add(&valid, skill.name);
        }
    }
    AUTO_BUF struct buf list = {0};
    strings_join(&list, &valid, " ");
    struct error err;
    error_format(&err, ERROR_NOT_FOUND, "there is no such skill. The skills are: %s",
                 list.len ? buf_string(&list) : "none");
    task_reply(task, &err, NULL, VIEW(""));
}

static void skills_find_file(void *context, struct task *task, struct message *order)
{
    static const struct error dotted = {
        ERROR_INVALID, "file must be a path within the skill's folder, with no part that starts with a dot"};
    const cJSON *request = json_get(order->json, "arguments");
    const char *file = json_text(request, "file");
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++) {
        CLEANUP(skill_free) struct skill skill = skills_find(context, shelf, json_text(request, "name"));
        if (!skills_is_valid(context, &skill))
            continue;
        if (*file == '.' || strstr(file, "/."))
            task_reply(task, &dotted, NULL, VIEW(""));
        else
            skills_reply_with_file(context, task, &skill, *file ? file : "SKILL.md", request);
        return;
    }
    skills_refuse_unknown(context, task);
}

const struct service_entry skills_orders[] = {
    {"skills", skills_list, false},
    {"find_skill_offer", skills_find_offer, false},
    {"find_skill_file", skills_find_file, false},
    {0},
};
