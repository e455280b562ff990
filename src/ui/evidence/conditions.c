#include "ui/evidence/conditions.h"

#include "core/proto/names.h"

#include <inttypes.h>

const char *const guard_boundaries[] = {"shell_files", "shell_network", "transactions", "process_isolation", NULL};

void conditions_free(struct conditions *conditions)
{
    for (size_t i = 0; i < GUARD_COUNT; i++)
        strings_free(&conditions->opened[i]);
    map_free(&conditions->folder_jobs, NULL);
}

/* There are few keys, but for those that name an MCP server; a forged log could have any number. */
static void conditions_add_key(struct strings *keys, const char *key)
{
    enum { MAX_KEYS = 100 };
    if (keys->count < MAX_KEYS && !strings_contain(keys, key))
        strings_add(keys, key);
}

static void conditions_add_start(struct conditions *conditions, const cJSON *record)
{
    conditions->openings_unknown = !json_array(record, "opened");
    const cJSON *opening;
    cJSON_ArrayForEach(opening, json_array(record, "opened")) {
        int guard = name_index(guard_boundaries, json_text(opening, "boundary"));
        if (guard >= 0 && !json_true(opening, "blocked"))
            conditions_add_key(&conditions->opened[guard], json_text(opening, "key"));
    }
}

static void conditions_add_boundary(struct conditions *conditions, const cJSON *record)
{
    int guard = name_index(guard_boundaries, json_text(record, "id"));
    if (guard < 0)
        return;
    conditions->enforced[guard] = json_is(record, "status", "enforced");
    conditions->failed[guard] |= !conditions->enforced[guard];
    conditions->reduced |= json_is(record, "status", "reduced");
    conditions->macos |= view_find(view_of(json_text(record, "mechanism")), VIEW("Seatbelt")) != NOT_FOUND;
}

static void conditions_add_decision(struct conditions *conditions, const cJSON *record)
{
    int64_t action = json_integer(record, "action", 0);
    const cJSON *effect;
    cJSON_ArrayForEach(effect, json_array(record, "effects"))
        if (json_is(effect, "kind", "open_folder"))
            (void)map_slot(&conditions->folder_jobs, (struct view){(const char *)&action, sizeof action});
}

static void conditions_add_command(struct conditions *conditions, const cJSON *record)
{
    int64_t action = json_integer(record, "action", 0);
    conditions->commands++;
    conditions->overlaid += json_is(record, "access", "overlay");
    conditions->direct += json_is(record, "access", "direct") ||
                          map_has(&conditions->folder_jobs, (struct view){(const char *)&action, sizeof action});
    for (size_t i = 0; i < GUARD_COUNT; i++)
        conditions->unguarded[i] += !conditions->enforced[i];
}

void conditions_add(struct conditions *conditions, const cJSON *record)
{
    if (json_is(record, "type", "run_start"))
        conditions_add_start(conditions, record);
    else if (json_is(record, "type", "boundary"))
        conditions_add_boundary(conditions, record);
    else if (json_is(record, "type", "decision"))
        conditions_add_decision(conditions, record);
    else if (json_is(record, "type", "exec_start"))
        conditions_add_command(conditions, record);
    else if (json_is(record, "type", "turn_start"))
        conditions->turns++;
}

void conditions_merge(struct conditions *total, const struct conditions *run)
{
    total->commands += run->commands;
    total->overlaid += run->overlaid;
    total->direct += run->direct;
    total->turns += run->turns;
    total->openings_unknown |= run->openings_unknown;
    total->reduced |= run->reduced;
    total->macos |= run->macos;
    for (size_t i = 0; i < GUARD_COUNT; i++) {
        total->unguarded[i] += run->unguarded[i];
        total->failed[i] |= run->failed[i];
        for (size_t key = 0; key < run->opened[i].count; key++)
            conditions_add_key(&total->opened[i], run->opened[i].items[key]);
    }
}

char *conditions_phrase(const struct conditions *conditions)
{
    const struct {
        int64_t count;
        const char *words;
    } parts[] = {
        {conditions->overlaid, "in a transaction"},
        {conditions->direct, "writing directly"},
        {conditions->commands - conditions->overlaid - conditions->direct, "read-only"},
    };
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].count > 0)
            buf_format(&text, "%s%" PRId64 " %s", text.len ? ", " : "", parts[i].count, parts[i].words);
    if (conditions->commands == 0)
        buf_append_string(&text, "none");
    else if (conditions->reduced)
        buf_append_string(&text, "; reduced sandbox");
    return buf_take(&text);
}
