#include "ui/records/sessions.h"

#include "core/os/clock.h"
#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

enum { INDEX_VERSION = 1 };
#define INDEX_NAME "index.json"
#define INDEX_MAX_BYTES MIB(16)

struct reading {
    journal_visitor *visit;
    void *context;
    int64_t wanted;
    int64_t part;
    char *left;
};

char *sessions_path(const struct folders *folders, const char *id, const char *name)
{
    return string_format("%s/sessions/%s/%s", folders->state, id, name);
}

static bool is_id(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdef-")];
}

static bool load_index(cJSON **index, const struct folders *folders, const char *id, struct error *err)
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

static bool list_ids(struct strings *ids, const struct folders *folders, const char *prefix, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/sessions", folders->state);
    AUTO_STRINGS struct strings names = {0};
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOENT || error_errno(err, "cannot read %s", path);
    if (!fd_list(&names, folder, path, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (is_id(names.items[i]) && string_starts(names.items[i], prefix))
            strings_add(ids, names.items[i]);
    return true;
}

static int newest_first(const void *left, const void *right)
{
    return strcmp(json_text(*(cJSON *const *)right, "updated"), json_text(*(cJSON *const *)left, "updated"));
}

bool sessions_list(cJSON **list, struct strings *troubles, const struct folders *folders, const char *workspace,
                   struct error *err)
{
    AUTO_STRINGS struct strings ids = {0};
    if (!list_ids(&ids, folders, "", err))
        return false;
    AUTO_JSON cJSON *wanted = json_new_object();
    json_set_view(wanted, "workspace", view_of(workspace));
    AUTO_FREE cJSON **found = memory_new(ids.count + 1, sizeof(cJSON *));
    size_t count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        struct error trouble;
        if (!load_index(&found[count], folders, ids.items[i], &trouble)) {
            if (trouble.kind != ERROR_NOT_FOUND)
                strings_add(troubles, trouble.message);
        } else if (!workspace || json_is(found[count], "workspace", json_text(wanted, "workspace"))) {
            count++;
        } else {
            json_free_variable(&found[count]);
        }
    }
    qsort((void *)found, count, sizeof(cJSON *), newest_first);
    *list = json_new_array();
    for (size_t i = 0; i < count; i++)
        json_set(*list, NULL, found[i]);
    return true;
}

bool sessions_find(cJSON **index, const struct folders *folders, const char *prefix, struct error *err)
{
    AUTO_STRINGS struct strings ids = {0};
    if (!list_ids(&ids, folders, prefix, err))
        return false;
    if (ids.count == 0)
        return error_set(err, ERROR_USAGE, "no conversation's id starts with \"%.80s\"; holdfast sessions lists them",
                         prefix);
    if (ids.count > 1)
        return error_set(err, ERROR_USAGE, "%zu conversations start with \"%.80s\", such as %s and %s; give more of it",
                         ids.count, prefix, ids.items[0], ids.items[1]);
    return load_index(index, folders, ids.items[0], err);
}

static bool visit_part(void *context, const struct message *event)
{
    struct reading *reading = context;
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
        struct reading reading = {.visit = visit, .context = context, .wanted = json_integer(part, "part", 0)};
        if (!is_id(run))
            return error_set(err, ERROR_INVALID, "the index of conversation %s is damaged", json_text(index, "id"));
        if (!journal_read(folders->journal, run, visit_part, &reading, err))
            return error_prefix(err, "cannot read conversation %s", json_text(index, "id"));
        if (end)
            end(context, run, reading.left);
        free(reading.left);
    }
    return true;
}

static bool lock_session(int *lock, const struct folders *folders, const char *id, struct error *err)
{
    AUTO_FREE char *path = sessions_path(folders, id, ".");
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(err, ERROR_USAGE, "conversation %s is open in another Holdfast; end that one first", id);
    return error_errno(err, "cannot lock %s", path);
}

bool session_create(struct session *session, const struct folders *folders, const char *id, const char *workspace,
                    const char *title, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/sessions/%s", folders->state, id);
    AUTO_FD int lock = -1;
    if (!folder_create(path, err) || !lock_session(&lock, folders, id, err))
        return false;
    *session = (struct session){json_new_object(), fd_take(&lock)};
    json_set_integer(session->index, "version", INDEX_VERSION);
    json_set_string(session->index, "id", id);
    json_set_view(session->index, "workspace", view_of(workspace));
    json_set_view(session->index, "title", view_of(title));
    json_set_string(session->index, "started", clock_timestamp(clock_wall_ms()).text);
    json_set(session->index, "parts", json_new_array());
    return true;
}

bool session_claim(struct session *session, const struct folders *folders, const char *id, struct error *err)
{
    AUTO_FD int lock = -1;
    if (!lock_session(&lock, folders, id, err) || !load_index(&session->index, folders, id, err))
        return false;
    session->lock = fd_take(&lock);
    return true;
}

void session_close(struct session *session)
{
    if (session->index)
        fd_close(&session->lock);
    json_free_variable(&session->index);
    *session = (struct session){0};
}

void session_add_part(struct session *session, const char *run, int64_t part)
{
    cJSON *added = json_set(json_array(session->index, "parts"), NULL, json_new_object());
    json_set_string(added, "run", run);
    json_set_integer(added, "part", part);
}

void session_add_turn(struct session *session)
{
    int64_t now = clock_wall_ms();
    json_set_integer(session->index, "turns", json_integer(session->index, "turns", 0) + 1);
    json_set_string(session->index, "updated", clock_timestamp(now).text);
    json_set_integer(session->index, "updated_ms", now);
}

bool session_save(const struct session *session, const struct folders *folders, struct error *err)
{
    AUTO_FREE char *path = sessions_path(folders, json_text(session->index, "id"), INDEX_NAME);
    AUTO_BUF struct buf text = {0};
    json_write(&text, session->index);
    buf_append_byte(&text, '\n');
    return file_replace(path, buf_view(&text), 0600, err);
}
