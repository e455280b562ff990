#include "sandbox/tree/draft/hunks.h"

#include "core/base/utf8.h"

/* A text, and how many of its lines have been taken from the front. */
struct lines {
    struct view rest;
    int64_t taken;
};

enum { OLD_START, OLD_COUNT, NEW_START, NEW_COUNT, RANGE_NUMBERS };

/* Takes lines until `end` of them are gone, and appends them to `out` unless that is NULL. */
static bool hunks_take(struct buf *out, struct lines *lines, int64_t end)
{
    for (; lines->taken < end && lines->rest.len; lines->taken++) {
        size_t length = size_min(view_find_byte(lines->rest, '\n'), lines->rest.len - 1) + 1;
        if (out)
            buf_append(out, view_slice(lines->rest, 0, length));
        lines->rest = view_from(lines->rest, length);
    }
    return lines->taken == end;
}

static bool hunks_compose(struct buf *out, struct lines base, struct lines drafted, const cJSON *ranges)
{
    const cJSON *range = NULL;
    cJSON_ArrayForEach(range, ranges) {
        int64_t numbers[RANGE_NUMBERS];
        for (int i = 0; i < RANGE_NUMBERS; i++) {
            const cJSON *number = cJSON_GetArrayItem(range, i);
            numbers[i] = cJSON_IsNumber(number) ? number->valueint : -1;
        }
        if (!hunks_take(out, &drafted, numbers[NEW_START]) ||
            !hunks_take(NULL, &drafted, numbers[NEW_START] + numbers[NEW_COUNT]) ||
            !hunks_take(NULL, &base, numbers[OLD_START]) ||
            !hunks_take(out, &base, numbers[OLD_START] + numbers[OLD_COUNT]))
            return false;
    }
    buf_append(out, drafted.rest);
    return true;
}

static const cJSON *hunks_find(const cJSON *hunks, const char *name)
{
    AUTO_BUF struct buf spelt = {0};
    const cJSON *entry = hunks ? hunks->child : NULL;
    if (entry)
        utf8_repair(&spelt, view_of(name));
    while (entry && !json_is(entry, "path", buf_string(&spelt)))
        entry = entry->next;
    return entry;
}

bool hunks_leave_out(struct change *change, struct tree *tree, const struct draft_path *path, const cJSON *hunks,
                     struct error *err)
{
    const cJSON *entry = hunks_find(hunks, path->name);
    const struct held *held = &path->held;
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf drafted = {0};
    if (!entry)
        return true;
    if (held->now.kind != NODE_FILE || !json_is(entry, "sha256", held->now.digest.hex) ||
        !string_equal(json_text(entry, "base_sha256"), held->base.digest.hex) ||
        (held->base.kind != NODE_ABSENT && !drafting_load_base(&base, tree, path)) ||
        !drafting_load(&drafted, tree, path, WORKSPACE_MAX_FILE))
        return error_set(err, ERROR_STALE, "%s has changed since its hunks were chosen; look at it again", path->name);
    if (!hunks_compose(&change->content, (struct lines){buf_view(&base), 0}, (struct lines){buf_view(&drafted), 0},
                       json_array(entry, "ranges")))
        return error_set(err, ERROR_INVALID, "the hunks that are left out of %s do not fit its lines", path->name);
    string_replace(&change->source, NULL);
    change->after.size = change->content.len;
    change->after.digest = digest_of(buf_view(&change->content));
    return true;
}
