#include "sandbox/tree/context/skills.h"

#include "core/os/file.h"
#include "sandbox/tree/context/attachments.h"
#include "sandbox/tree/context/skill_files.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/resolve.h"

#include <stdlib.h>

enum { MAX_SKILLS = 100 };

static cJSON *skills_add(cJSON *list, const char *shelf, const char *name, bool own)
{
    cJSON *skill = json_set(list, NULL, json_new_object());
    json_set_view(skill, "shelf", view_of(shelf));
    json_set_view(skill, "name", view_of(name));
    json_set_bool(skill, "own", own);
    return skill;
}

/* The first name beyond the limit is listed without a folder. */
static void skills_list_shelf(cJSON *list, struct tree *tree, const char *shelf, bool own)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_PLACE struct place place = {0};
    struct error err;
    if (own && !folder_list(&names, shelf, &err))
        return;
    if (!own &&
        !(places_find(tree, &place, shelf, NODE_FOLDER) && workspace_entries(tree->workspace, &names, &place, &err)))
        return;
    strings_sort(&names);
    for (size_t i = 0; i < size_min(names.count, MAX_SKILLS); i++) {
        AUTO_FREE char *folder = string_format("%s/%s", shelf, names.items[i]);
        AUTO_FREE char *file = string_format("%s/SKILL.md", folder);
        AUTO_FREE char *real = own ? realpath(folder, NULL) : NULL;
        AUTO_PLACE struct place found = {0};
        if (real || (!own && places_find(tree, &found, file, NODE_FILE)))
            json_set_view(skills_add(list, shelf, names.items[i], own), "folder", view_of(real ? real : folder));
    }
    if (names.count > MAX_SKILLS)
        skills_add(list, shelf, names.items[MAX_SKILLS], own);
}

/* The person's come first, so that a repository cannot replace one. A home that the model can write is no person's. */
static void skills_list(void *context, struct task *task, struct message *order)
{
    (void)order;
    struct tree *tree = context;
    cJSON *reply = json_new_object();
    cJSON *list = json_set(reply, "skills", json_new_array());
    AUTO_PLACE struct place home = {0};
    struct error err;
    bool outside =
        !workspace_resolve(tree->workspace, &home, tree->folders.home, true, &err) && err.kind == ERROR_DENIED;
    for (size_t i = 0; outside && i < SKILL_SHELF_COUNT; i++) {
        AUTO_FREE char *shelf = string_format("%s/%s", tree->folders.home, skill_shelves[i]);
        skills_list_shelf(list, tree, shelf, true);
    }
    for (size_t i = 0; i < SKILL_SHELF_COUNT; i++)
        skills_list_shelf(list, tree, skill_shelves[i], false);
    task_reply(task, NULL, reply, VIEW(""));
}

/* A file in the workspace is answered with its place, for the gate to judge, even if it is part of the person's skill.
 * Policy says nothing of the person's other skill files, so their text is the answer. */
static void skills_find_file(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    const cJSON *arguments = json_get(order->json, "arguments");
    const char *folder = json_text(arguments, "folder");
    const char *file = buf_string(&order->body);
    bool own = json_true(arguments, "own");
    cJSON *reply = json_new_object();
    struct error err;
    AUTO_FREE char *path = own ? skill_file_locate(folder, file, &err) : string_format("%s/%s", folder, file);
    json_set_view(reply, "path", view_of(path));
    AUTO_PLACE struct place place = {0};
    AUTO_BUF struct buf bytes = {0};
    if (path && workspace_resolve(tree->workspace, &place, path, true, &err)) {
        places_reply(tree, task, &place, reply);
    } else if (path && own && err.kind == ERROR_DENIED && file_read(&bytes, path, MIB(1), &err)) {
        json_set_bool(reply, "personal", true);
        attachments_reply(task, reply, buf_view(&bytes), arguments);
    } else {
        task_reply(task, &err, reply, VIEW(""));
    }
}

const struct service_entry skills_orders[] = {
    {"skills", skills_list, false},
    {"find_skill_file", skills_find_file, false},
    {0},
};
