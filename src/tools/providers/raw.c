#include "tools/providers/raw.h"

#include "core/base/json_raw.h"

bool raw_present(struct view value)
{
    return value.len > 0 && !view_is(value, "null");
}

bool raw_append_string(struct buf *out, struct view object, const char *name)
{
    return json_unquote(out, json_raw_member(object, name));
}

int64_t raw_count(struct view object, const char *name, int64_t fallback)
{
    uint64_t number = 0;
    bool sane = view_to_number(json_raw_member(object, name), &number) && number <= UINT64_C(1) << 40;
    return sane ? (int64_t)number : fallback;
}

void raw_copy_string(cJSON *to, struct view object, const char *name)
{
    struct view value = json_raw_member(object, name);
    if (view_starts(value, "\""))
        json_set_raw(to, name, value);
}

void raw_read_cost(struct usage *usage, struct view json)
{
    struct view text = json_raw_member(json, "cost");
    AUTO_JSON cJSON *cost = NULL;
    if (text.len == 0 || !json_parse(&cost, text, NULL) || !cJSON_IsNumber(cost) || cost->valuedouble < 0 ||
        cost->valuedouble > 1e6)
        return;
    usage->cost_known = true;
    usage->cost = cost->valuedouble;
}
