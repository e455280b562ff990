#include "sandbox/tree/undo/undo_prune.h"

#include <inttypes.h>

enum { DAY_MS = 24 * 3600 * 1000 };
/* Older steps are dropped once the log's lines pass this, so that reading it stays quick. */
#define KEPT_LOG MIB(64)

/* The copies that are to stay. */
struct claims {
    const struct undo_store *store;
    const struct undo_log *log;
    struct map digests;
    struct undo_sizes sizes;
    uint64_t total;
};

static void claims_free(struct claims *claims)
{
    map_free(&claims->digests, NULL);
}

static uint64_t claims_cost(const struct claims *claims, const struct node *node)
{
    if (map_has(&claims->digests, view_of(node->digest.hex)))
        return 0;
    int64_t size = undo_store_size_of(claims->store, &node->digest);
    return size < 0 ? 0 : (uint64_t)size;
}

static void claims_add(struct claims *claims, const struct node *node, enum undo_rank rank)
{
    uint64_t cost = claims_cost(claims, node);
    claims->sizes.of[rank] += cost;
    claims->total += cost;
    if (node->digest.hex[0])
        (void)map_slot(&claims->digests, view_of(node->digest.hex));
}

/* The new content of a changed file is the base against which later edits are merged. */
static void claims_add_entry(struct claims *claims, const struct undo_entry *entry)
{
    claims_add(claims, &entry->before, undo_entry_claim(entry));
    if ((entry->before.kind == NODE_FILE || entry->version_count) && entry->rank != RANK_OUTPUT)
        claims_add(claims, &entry->after, entry->rank);
    for (size_t i = 0; i < entry->version_count; i++)
        claims_add(claims, &entry->versions[i].before, entry->rank);
}

/* What landed unasked only because it was kept must not go at once. So the newest step keeps its ignored files, and the
 * newest landing its output. */
static void claims_add_essential(struct claims *claims, const struct undo_record *record)
{
    const struct undo_record *newest = &claims->log->records[claims->log->count - 1];
    enum undo_rank last = undo_is_same_step(record, newest) ? RANK_IGNORED : RANK_OWN;
    if (record == newest)
        last = RANK_OUTPUT;
    for (size_t i = 0; record->landed && i < record->count; i++)
        if (!record->entries[i].spare && record->entries[i].rank <= last)
            claims_add_entry(claims, &record->entries[i]);
}

static void claims_add_ignored(struct claims *claims, const struct undo_record *record, uint64_t limit)
{
    for (size_t i = 0; record->landed && i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        if (undo_entry_claim(entry) == RANK_IGNORED &&
            claims->total + claims_cost(claims, &entry->before) + claims_cost(claims, &entry->after) <= limit)
            claims_add_entry(claims, entry);
    }
}

/* All of a landing's output or none, since half of a dependency folder is of no use. */
static void claims_add_output(struct claims *claims, const struct undo_record *record, uint64_t limit)
{
    CLEANUP(claims_free) struct claims trial = {.store = claims->store};
    for (size_t i = 0; record->landed && i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        if (undo_entry_claim(entry) == RANK_OUTPUT && !map_has(&claims->digests, view_of(entry->before.digest.hex)))
            claims_add(&trial, &entry->before, RANK_OUTPUT);
    }
    if (claims->total + trial.total > limit)
        return;
    for (size_t i = 0; record->landed && i < record->count; i++)
        if (undo_entry_claim(&record->entries[i]) == RANK_OUTPUT)
            claims_add(claims, &record->entries[i].before, RANK_OUTPUT);
}

/* The first record of the step that `record` is part of. Ask in the log's order first. */
static const struct undo_record *prune_step_start(struct map *starts, struct undo_record *record)
{
    AUTO_FREE char *step = string_format("%s %" PRId64, record->run, record->step);
    void **start = map_slot(starts, view_of(step));
    if (!*start)
        *start = record;
    return *start;
}

/* The first record to keep. The newest step stays whatever its size, since it was promised when it landed. */
static size_t prune_choose_first(const struct undo_store *store, const struct undo_log *log, uint64_t limit,
                                 int64_t oldest_ms)
{
    CLEANUP(claims_free) struct claims claims = {.store = store, .log = log};
    size_t lines = 0;
    size_t first = log->count;
    size_t reach = log->count; /* steps may be interleaved, and none is cut in two */
    struct map starts = {0};
    for (size_t i = 0; i < log->count; i++)
        prune_step_start(&starts, &log->records[i]);
    for (size_t i = log->count; i-- > 0;) {
        struct undo_record *record = &log->records[i];
        lines += record->bytes;
        claims_add_essential(&claims, record);
        reach = size_min(reach, (size_t)(prune_step_start(&starts, record) - log->records));
        if (reach < i)
            continue;
        if (first < log->count &&
            (claims.total > limit || lines > KEPT_LOG || log->records[first - 1].time_ms < oldest_ms))
            break;
        first = i;
    }
    map_free(&starts, NULL);
    return first;
}

/* A rank that overflows is cut back with room to spare, so that a full store is not read again at each landing. */
static uint64_t prune_limit(uint64_t used, uint64_t max_bytes, uint64_t spare_share)
{
    return used > max_bytes ? max_bytes - max_bytes / spare_share : max_bytes;
}

bool undo_prune(const struct undo_store *store, struct undo_limits limits, int64_t now_ms, struct error *err)
{
    struct undo_sizes used;
    AUTO_UNDO_LOG struct undo_log log = {0};
    if (!undo_store_needs_pruning(store, &used, limits, now_ms))
        return true;
    if (!undo_store_load(store, &log, err))
        return false;
    uint64_t max = limits.max_bytes;
    uint64_t not_output = used.of[RANK_OWN] + used.of[RANK_IGNORED];
    int64_t oldest_ms = limits.days > now_ms / DAY_MS ? 0 : now_ms - limits.days * DAY_MS;
    size_t first = prune_choose_first(store, &log, prune_limit(used.of[RANK_OWN], max, 8), oldest_ms);

    CLEANUP(claims_free) struct claims claims = {.store = store, .log = &log};
    for (size_t i = first; i < log.count; i++)
        claims_add_essential(&claims, &log.records[i]);
    for (size_t i = log.count; i-- > first;)
        claims_add_ignored(&claims, &log.records[i], prune_limit(not_output, max, 16));
    for (size_t i = log.count; i-- > first;)
        claims_add_output(&claims, &log.records[i],
                          i + 1 == log.count ? max : prune_limit(not_output + used.of[RANK_OUTPUT], max, 8));
    undo_store_sweep_idle(store, oldest_ms);
    return undo_store_shrink(store, &log, first, &claims.digests, claims.sizes, now_ms, err);
}
