#include "ui/records/sessions.h"

#include "core/os/clock.h"
#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

enum { INDEX_VERSION = 1, LOCK_ATTEMPTS = 30, LOCK_PAUSE_MS = 10 };
#define INDEX_NAME "index.json"
#define INDEX_MAX_BYTES MIB(16)

struct reading {
    journal_visitor *visit;
    void *context;
    int64_t agent;
    int64_t wanted;
    int64_t part;
    char *left;
};

char *sessions_path(const struct folders *folders, const char *id, const char *name)
{
    return string_format("%s/sessions/%s/%s", folders->state, id, name);
}

static bool sessions_is_id(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdef-")];
}

bool sessions_load(cJSON **index, const struct folders *folders, const char *id, struct error *err)
{
    AUTO_FREE char *path = sessions_path(folders, id, INDEX_NAME);
    AUTO_BUF struct buf text = {0};
    AUTO_JSON cJSON *json = NULL;
    if (!file_read(&text, path, INDEX_MAX_BYTES, err))
        return false;
    if (!json_parse_object(&json, buf_view(&text), err))
        return error_prefix(err, "%s is damaged", path);
    if (json_integer(json, "version", 0) != INDEX_VERSION)
        return error_set(err, ERROR_INVALID, "%s is not of version %d; a newer Holdfast may have written it", path,
                         INDEX_VERSION);
    if (!json_is(json, "id", id) || !json_array(json, "parts"))
        return error_set(err, ERROR_INVALID, "%s is damaged: it is not the index of %s", path, id);
    *index = json;
    json = NULL;
    return true;
}

static bool sessions_list_ids(struct strings *ids, const struct folders *folders, const char *prefix, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/sessions", folders->state);
    AUTO_STRINGS struct strings names = {0};
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOENT || error_errno(err, "cannot read %s", path);
    if (!fd_list(&names, folder, path, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (sessions_is_id(names.items[i]) && string_starts(names.items[i], prefix))
            strings_add(ids, names.items[i]);
    return true;
}

static int sessions_newest_first(const void *left, const void *right)
{
    return strcmp(json_text(*(cJSON *const *)right, "updated"), json_text(*(cJSON *const *)left, "updated"));
}

bool sessions_list(cJSON **list, struct strings *troubles, const struct folders *folders, const char *workspace,
                   struct error *err)
{
    AUTO_STRINGS struct strings ids = {0};
    if (!sessions_list_ids(&ids, folders, "", err))
        return false;
    AUTO_JSON cJSON *wanted = json_new_object();
    json_set_view(wanted, "workspace", view_of(workspace));
    AUTO_FREE cJSON **found = memory_new(ids.count + 1, sizeof(cJSON *));
    size_t count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        struct error trouble;
        if (!sessions_load(&found[count], folders, ids.items[i], &trouble)) {
            if (trouble.kind != ERROR_NOT_FOUND)
                strings_add(troubles, trouble.message);
        } else if (!workspace || json_is(found[count], "workspace", json_text(wanted, "workspace"))) {
            count++;
        } else {
            json_free_variable(&found[count]);
        }
    }
    qsort((void *)found, count, sizeof(cJSON *), sessions_newest_first);
    *list = json_new_array();
    for (size_t i = 0; i < count; i++)
        json_set(*list, NULL, found[i]);
    return true;
}

bool sessions_find(cJSON **index, const struct folders *folders, const char *prefix, struct error *err)
{
    AUTO_STRINGS struct strings ids = {0};
    if (!sessions_list_ids(&ids, folders, prefix, err))
        return false;
    if (ids.count == 0)
        return error_set(err, ERROR_USAGE, "no conversation's id starts with \"%.80s\"; holdfast sessions lists them",
                         prefix);
    if (ids.count > 1)
        return error_set(err, ERROR_USAGE, "%zu conversations start with \"%.80s\", such as %s and %s; give more of it",
                         ids.count, prefix, ids.items[0], ids.items[1]);
    return sessions_load(index, folders, ids.items[0], err);
}

static bool sessions_visit_part(void *context, const struct message *event)
{
    struct reading *reading = context;
    if (json_integer(event->json, "agent", 1) != reading->agent)
        return true;
    if (!message_is(event, "session"))
        return reading->part != reading->wanted || reading->visit(reading->context, event);
    reading->part = json_integer(event->json, "part", 0);
    if (reading->part > reading->wanted)
        reading->left = string_copy(json_text(event->json, "ts"));
    return !reading->left;
}

bool sessions_read(const struct folders *folders, const cJSON *index, journal_visitor *visit,
                   void (*end)(void *context, const char *run, const char *left), void *context, struct error *err)
{
    const cJSON *parts = json_array(index, "parts");
    const cJSON *part;
    cJSON_ArrayForEach(part, parts) {
        const char *run = json_text(part, "run");
        struct reading reading = {.visit = visit,
                                  .context = context,
                                  .agent = json_integer(part, "agent", 1),
                                  .wanted = json_integer(part, "part", 0)};
        if (!sessions_is_id(run))
            return error_set(err, ERROR_INVALID, "the index of conversation %s is damaged", json_text(index, "id"));
        if (!journal_read(folders->journal, run, sessions_visit_part, &reading, err))
            return error_prefix(err, "cannot read conversation %s", json_text(index, "id"));
        if (end)
            end(context, run, reading.left);
        free(reading.left);
    }
    return true;
}

static bool sessions_check_workspace(const cJSON *index, const char *workspace, struct error *err)
{
    AUTO_JSON cJSON *here = json_new_object();
    json_set_view(here, "workspace", view_of(workspace));
    return json_is(index, "workspace", json_text(here, "workspace")) ||
           error_set(err, ERROR_USAGE, "conversation %s belongs to the workspace %s; start there, or name it with -C",
                     json_text(index, "id"), json_text(index, "workspace"));
}

static bool sessions_find_newest(cJSON **index, const struct folders *folders, const char *workspace, struct error *err)
{
    AUTO_JSON cJSON *list = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    if (!sessions_list(&list, &troubles, folders, workspace, err))
        return false;
    *index = cJSON_DetachItemFromArray(list, 0);
    if (!*index && troubles.count)
        return error_set(err, ERROR_USAGE, "there is no conversation to continue in %s; %s", workspace,
                         troubles.items[0]);
    return *index || error_set(err, ERROR_USAGE, "there is no conversation to continue in %s", workspace);
}

bool sessions_choose(cJSON **index, const struct folders *folders, const char *workspace, const char *prefix,
                     struct error *err)
{
    if (!prefix)
        return sessions_find_newest(index, folders, workspace, err);
    return sessions_find(index, folders, prefix, err) && sessions_check_workspace(*index, workspace, err);
}

bool sessions_lock(int *lock, const struct folders *folders, const char *id, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/sessions/%s", folders->state, id);
    if (!folder_create(path, err))
        return false;
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* The worker of a run that has just been killed holds its lock for a moment longer. */
    for (int attempt = 1; folder < 0 || flock(folder, LOCK_EX | LOCK_NB) != 0; attempt++) {
        if (errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock %s", path);
        if (attempt == LOCK_ATTEMPTS)
            return error_set(err, ERROR_USAGE, "conversation %s is open in another Holdfast; end that one first", id);
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    *lock = fd_take(&folder);
    return true;
}

static cJSON *sessions_new_index(const char *id, const char *workspace, const char *title)
{
    cJSON *index = json_new_object();
    json_set_integer(index, "version", INDEX_VERSION);
    json_set_string(index, "id", id);
    json_set_view(index, "workspace", view_of(workspace));
    json_set_view(index, "title", view_of(title));
    json_set_string(index, "started", clock_timestamp(clock_wall_ms()).text);
    json_set(index, "parts", json_new_array());
    return index;
}

static void sessions_add_part(cJSON *index, const struct session_update *update)
{
    cJSON *parts = json_array(index, "parts");
    const cJSON *last = cJSON_GetArrayItem(parts, cJSON_GetArraySize(parts) - 1);
    if (json_is(last, "run", update->run) && json_integer(last, "part", 0) == update->part &&
        json_integer(last, "agent", 1) == update->agent)
        return;
    cJSON *added = json_set(parts, NULL, json_new_object());
    json_set_string(added, "run", update->run);
    json_set_integer(added, "part", update->part);
    if (update->agent != 1)
        json_set_integer(added, "agent", update->agent);
}

bool sessions_update(const struct folders *folders, const struct session_update *update, struct error *err)
{
    AUTO_JSON cJSON *index = NULL;
    if (!sessions_load(&index, folders, update->id, err)) {
        if (err->kind != ERROR_NOT_FOUND)
            return false;
        index = sessions_new_index(update->id, update->workspace, update->label);
    }
    sessions_add_part(index, update);
    if (update->label) {
        int64_t now = clock_wall_ms();
        json_set_integer(index, "turns", json_integer(index, "turns", 0) + 1);
        json_set_string(index, "updated", clock_timestamp(now).text);
        json_set_integer(index, "updated_ms", now);
    }
    AUTO_FREE char *path = sessions_path(folders, update->id, INDEX_NAME);
    AUTO_BUF struct buf text = {0};
    json_write(&text, index);
    buf_append_byte(&text, '\n');
    return file_replace(path, buf_view(&text), 0600, err);
}
