#include "sandbox/tree/draft/upkeep.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "sandbox/tree/draft/history.h"
#include "sandbox/tree/draft/pruning.h"
#include "sandbox/tree/draft/shelf.h"
#include "sandbox/tree/draft/telling.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { HOUR_MS = 3600 * 1000, DAY_MS = 24 * HOUR_MS };
/* A draft is looked at again when its log has grown by this much, and by a half. */
#define LOG_GROWTH MIB(1)

/* What the file `room` says of a draft. It is a hint: one that is lost or damaged is worked out again. */
struct room {
    char *id;
    bool known;
    uint64_t bytes;
    int64_t oldest_ms;
    uint64_t log_length; /* when it was last pruned */
    int64_t used_ms;     /* of its last step */
};

struct upkeep {
    struct room *room;
    struct pruning_order order;
};

static void upkeep_read(struct room *room, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "room");
    AUTO_BUF struct buf text = {0};
    AUTO_JSON cJSON *json = NULL;
    room->known = file_read(&text, path, KIB(1), NULL) && json_parse_object(&json, buf_view(&text), NULL) &&
                  json_integer(json, "version", 0) == 1;
    room->bytes = (uint64_t)json_integer(json, "bytes", 0);
    room->oldest_ms = json_integer(json, "oldest_ms", 0);
    room->log_length = (uint64_t)json_integer(json, "log_length", 0);
    room->used_ms = json_integer(json, "used_ms", 0);
}

static void upkeep_write(const struct room *room, const struct manifest *manifest)
{
    AUTO_FREE char *text = string_format("{\"version\":1,\"bytes\":%" PRIu64 ",\"oldest_ms\":%" PRId64
                                         ",\"log_length\":%" PRIu64 ",\"used_ms\":%" PRId64 "}\n",
                                         room->bytes, room->oldest_ms, room->log_length, room->used_ms);
    AUTO_FD int fd = openat(manifest->lock, "room", O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    (void)!(fd >= 0 && fd_write_all(fd, view_of(text), "room", NULL));
}

static bool upkeep_holds_work(struct tree *tree)
{
    AUTO_JSON cJSON *summary = telling_summarise(tree);
    return json_get(summary, "files")->child || json_get(summary, "git");
}

static bool upkeep_prune_locked(struct tree *tree, struct upkeep *upkeep, struct error *err)
{
    struct manifest *manifest = &tree->draft->manifest;
    struct room *room = upkeep->room;
    struct pruning_result result = {0};
    *room = (struct room){.id = room->id, .known = true, .used_ms = manifest->stepped};
    if (!manifest->serial)
        return true;
    /* shelf_upkeep_prune is about to remove such a draft, and pruning it would make it look used. */
    if (!upkeep->order.spares_newest && manifest->serial < upkeep->order.oldest_ms && !upkeep_holds_work(tree))
        return true;
    if (!pruning_run(&result, tree, &upkeep->order, err))
        return false;
    room->bytes = result.bytes;
    room->log_length = manifest->length;
    room->oldest_ms = result.oldest_ms;
    upkeep_write(room, manifest);
    return true;
}

static bool upkeep_prune(struct tree *tree, void *upkeep, struct error *err)
{
    if (!drafting_lock(tree, false, err))
        return false;
    bool pruned = upkeep_prune_locked(tree, upkeep, err);
    drafting_unlock(tree);
    return pruned;
}

/* What is wrong with another draft is told to whoever uses that. */
static bool upkeep_visit(struct tree *tree, struct room *room, struct pruning_order order, struct error *err)
{
    order.spares_newest = string_equal(room->id, tree->draft->id);
    struct upkeep upkeep = {room, order};
    return shelf_visit(tree, room->id, upkeep_prune, &upkeep, err) || !order.spares_newest;
}

static int upkeep_compare(const void *left, const void *right)
{
    int64_t first = ((const struct room *)left)->used_ms;
    int64_t second = ((const struct room *)right)->used_ms;
    return (first > second) - (first < second);
}

/* It is cut back with room to spare, so that full drafts are not read again at each step. */
static bool upkeep_make_room(struct tree *tree, struct room *rooms, size_t count, uint64_t max_bytes, struct error *err)
{
    uint64_t total = 0;
    uint64_t goal = max_bytes - max_bytes / 8;
    for (size_t i = 0; i < count; i++)
        total += rooms[i].bytes;
    qsort(rooms, count, sizeof *rooms, upkeep_compare);
    for (int steps = 0; steps <= 1 && total > max_bytes; steps++)
        for (struct room *room = rooms; room < rooms + count && total > goal; room++) {
            struct pruning_order order = {0};
            *(steps ? &order.of_steps : &order.of_output) = total - goal;
            total -= room->bytes;
            if (room->bytes && !upkeep_visit(tree, room, order, err))
                return false;
            total += room->bytes;
        }
    return true;
}

static bool upkeep_tend_shelf(struct tree *tree, struct undo_limits limits, int64_t now_ms, struct error *err)
{
    AUTO_FREE char *shelf = drafting_shelf(tree);
    AUTO_STRINGS struct strings ids = {0};
    if (!folder_list(&ids, shelf, err))
        return false;
    int64_t oldest_ms = limits.days > now_ms / DAY_MS ? 0 : now_ms - limits.days * DAY_MS;
    /* A busy draft would otherwise be written again at each step. */
    int64_t due_ms = oldest_ms - (limits.days ? HOUR_MS : 0);
    AUTO_FREE struct room *rooms = memory_new(ids.count + 1, sizeof *rooms);
    for (size_t i = 0; i < ids.count; i++) {
        AUTO_FREE char *folder = path_join(shelf, ids.items[i]);
        struct room *room = &rooms[i];
        room->id = ids.items[i];
        upkeep_read(room, folder);
        if ((!room->known || (room->oldest_ms && room->oldest_ms < due_ms)) &&
            !upkeep_visit(tree, room, (struct pruning_order){.oldest_ms = oldest_ms}, err))
            return false;
    }
    return upkeep_make_room(tree, rooms, ids.count, limits.max_bytes, err);
}

bool upkeep_follow(struct tree *tree, bool git, struct undo_limits limits, struct error *err)
{
    struct draft *draft = tree->draft;
    struct room room = {.id = draft->id};
    if (!drafting_lock(tree, false, err))
        return false;
    bool exists = draft->manifest.serial != 0;
    int64_t serial = draft->manifest.stepped;
    uint64_t added = exists ? pruning_measure(&draft->manifest, git) : 0;
    upkeep_read(&room, draft->manifest.folder);
    room.bytes += added;
    room.used_ms = serial;
    room.oldest_ms = room.oldest_ms ? room.oldest_ms : serial;
    if (exists && room.known)
        upkeep_write(&room, &draft->manifest);
    drafting_unlock(tree);
    if (exists && room.known && draft->manifest.length > room.log_length + room.log_length / 2 + LOG_GROWTH &&
        !upkeep_visit(tree, &room, (struct pruning_order){0}, err))
        return false;
    int64_t now_ms = clock_wall_ms();
    draft->untended += added;
    if (!exists || (room.known && room.bytes <= limits.max_bytes && draft->untended <= limits.max_bytes / 16 &&
                    llabs(now_ms - draft->tended_ms) < HOUR_MS))
        return true;
    draft->untended = 0;
    draft->tended_ms = now_ms;
    return upkeep_tend_shelf(tree, limits, now_ms, err);
}

bool upkeep_has_steps(const struct tree *tree)
{
    AUTO_HISTORY struct history history = {0};
    bool loaded = history_load(&history, &tree->draft->manifest, &(struct error){0});
    for (size_t i = 0; loaded && i < history.count; i++)
        if (history_is_live(&history.revisions[i]))
            return true;
    return false;
}
