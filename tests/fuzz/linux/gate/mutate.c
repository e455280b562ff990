#include "mutate.h"

#include "core/os/file.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum { MAX_GROWTH = 32, TRIES = 400 };

/* A member or an item, anywhere below the top of a line. */
struct spot {
    cJSON *parent;
    cJSON *value;
};

struct spots {
    struct spot *items;
    size_t count;
};

static size_t max_lines;
static struct strings seed_lines;
static struct spots seed_spots;

static size_t below(unsigned *seed, size_t bound)
{
    return (size_t)rand_r(seed) % bound;
}

static void gather_spots(struct spots *spots, cJSON *parent)
{
    for (cJSON *value = parent->child; value; value = value->next) {
        *ARRAY_PUSH(spots->items, spots->count) = (struct spot){parent, value};
        gather_spots(spots, value);
    }
}

static void split_lines(struct strings *lines, struct view text)
{
    for (struct view line; view_split(&text, '\n', &line);)
        strings_take(lines, view_copy(line));
}

void mutate_learn(const char *folder, size_t lines)
{
    max_lines = lines;
    AUTO_STRINGS struct strings names = {0};
    REQUIRE(folder_list(&names, folder, NULL));
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = string_format("%s/%s", folder, names.items[i]);
        AUTO_BUF struct buf text = {0};
        REQUIRE(file_read(&text, path, MIB(1), NULL));
        split_lines(&seed_lines, buf_view(&text));
    }
    for (size_t i = 0; i < seed_lines.count; i++) {
        cJSON *json = NULL;
        if (json_parse(&json, view_of(seed_lines.items[i]), NULL) && json->child)
            gather_spots(&seed_spots, json);
        else
            cJSON_Delete(json);
    }
    REQUIRE(seed_spots.count > 0);
}

/* Some value of the seeds: if it finds one soon, a member called `name`. */
static const cJSON *seed_value(const char *name, unsigned *seed)
{
    const cJSON *value = seed_spots.items[below(seed, seed_spots.count)].value;
    for (int i = 0; name && i < TRIES && !string_equal(value->string, name); i++)
        value = seed_spots.items[below(seed, seed_spots.count)].value;
    return value;
}

/* libFuzzer's own mutations know the words that the code under test has compared its input with. */
static void mutate_bytes(struct buf *text)
{
    size_t length = text->len;
    buf_reserve(text, MAX_GROWTH);
    buf_commit(text, MAX_GROWTH);
    buf_truncate(text, LLVMFuzzerMutate((uint8_t *)text->data, length, text->len));
}

static cJSON *altered_string(const cJSON *value, unsigned *seed)
{
    static const char *const joints[] = {"/", "/../", "; ", " ", ""};
    AUTO_BUF struct buf text = {0};
    const cJSON *more = seed_value(value->string, seed);
    buf_append_string(&text, value->valuestring);
    if (cJSON_IsString(more) && below(seed, 2))
        buf_format(&text, "%s%s", joints[below(seed, COUNT_OF(joints))], more->valuestring);
    else
        mutate_bytes(&text);
    AUTO_JSON cJSON *holder = json_new_array();
    json_set_view(holder, NULL, buf_view(&text));
    return cJSON_DetachItemFromArray(holder, 0);
}

static cJSON *new_value(const cJSON *old, unsigned *seed)
{
    static const double edges[] = {0,   1, 2, -1, 0.5, 65536, 2147483648.0, 9007199254740992.0, -9007199254740992.0,
                                   1e99};
    size_t way = below(seed, 10);
    if (way < 3 && cJSON_IsString(old))
        return altered_string(old, seed);
    if (way < 6 && cJSON_IsNumber(old))
        return cJSON_CreateNumber(edges[below(seed, COUNT_OF(edges))]);
    return json_copy(seed_value(way < 9 ? old->string : NULL, seed));
}

/* Mostly one that stands, in some seed, beside a member of the same name as `neighbour`. */
static void add_sibling(struct spot neighbour, unsigned *seed)
{
    const cJSON *added = seed_value(below(seed, 4) ? neighbour.value->string : NULL, seed);
    for (size_t steps = below(seed, 5); steps > 0; steps--)
        added = added->prev;
    if (cJSON_IsArray(neighbour.parent))
        json_set(neighbour.parent, NULL, json_copy(below(seed, 2) ? neighbour.value : added));
    else if (added->string)
        json_set(neighbour.parent, added->string, json_copy(added));
}

static void mutate_spot(struct spot spot, unsigned *seed)
{
    size_t way = below(seed, 10);
    if (way == 0)
        cJSON_Delete(cJSON_DetachItemViaPointer(spot.parent, spot.value));
    else if (way < 4)
        add_sibling(spot, seed);
    else if (cJSON_IsArray(spot.parent))
        cJSON_ReplaceItemViaPointer(spot.parent, spot.value, new_value(spot.value, seed));
    else {
        AUTO_FREE char *name = string_copy(spot.value->string);
        json_set(spot.parent, name, new_value(spot.value, seed));
    }
}

static void write_mutated(struct buf *out, const char *line, unsigned *seed)
{
    AUTO_JSON cJSON *json = NULL;
    struct spots spots = {0};
    if (below(seed, 20) && json_parse(&json, view_of(line), NULL))
        gather_spots(&spots, json);
    AUTO_BUF struct buf text = {0};
    if (spots.count) {
        mutate_spot(spots.items[below(seed, spots.count)], seed);
        json_write(&text, json);
    } else {
        buf_append_string(&text, line);
        mutate_bytes(&text);
    }
    buf_append(out, buf_view(&text));
    buf_append_byte(out, '\n');
    free(spots.items);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    AUTO_STRINGS struct strings lines = {0};
    split_lines(&lines, (struct view){(const char *)data, size});
    if (!lines.count)
        strings_add(&lines, seed_lines.items[below(&seed, seed_lines.count)]);
    while (lines.count > max_lines)
        strings_remove(&lines, below(&seed, lines.count));
    size_t chosen = below(&seed, lines.count);
    /* In ten: drop the line once, follow it with another three times, and otherwise change it. */
    size_t way = max_lines > 1 ? below(&seed, 10) : SIZE_MAX;
    const struct strings *source = way == 1 ? &lines : &seed_lines;
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (i != chosen)
            buf_format(&out, "%s\n", lines.items[i]);
        else if (way > 3)
            write_mutated(&out, lines.items[i], &seed);
        else if (way > 0)
            buf_format(&out, "%s\n%s\n", lines.items[i], source->items[below(&seed, source->count)]);
    }
    size_t length = size_min(out.len, max_size);
    memcpy(data, buf_string(&out), length);
    return length;
}
