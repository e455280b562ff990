#include "core/decide/rulings.h"

#include <stdlib.h>

void rulings_free(struct rulings *rulings)
{
    free(rulings->groups);
    free(rulings->group_of);
    *rulings = (struct rulings){0};
}

static bool rulings_agree(const struct judgement *left, const struct judgement *right)
{
    return left->verdict == right->verdict && string_equal(left->why.rule, right->why.rule) &&
           string_equal(left->why.layer, right->why.layer);
}

void rulings_add(struct rulings *rulings, const struct judgement *judgement)
{
    size_t group = 0;
    while (group < rulings->group_count && !rulings_agree(&rulings->groups[group].judgement, judgement))
        group++;
    if (group == rulings->group_count)
        *ARRAY_PUSH(rulings->groups, rulings->group_count) = (struct ruling_group){.judgement = *judgement};
    rulings->groups[group].effect_count++;
    *ARRAY_PUSH(rulings->group_of, rulings->effect_count) = group;
}

static void rulings_set_members(cJSON *object, const struct judgement *judgement)
{
    json_set_string(object, "verdict", verdict_names[judgement->verdict]);
    json_set_view(object, "rule", view_of(judgement->why.rule));
    json_set_string(object, "layer", judgement->why.layer);
}

void rulings_describe(cJSON *decision, const struct rulings *rulings, const struct judgement *strictest)
{
    rulings_set_members(decision, strictest);
    AUTO_BUF struct buf rules = {0};
    const char *layer = strictest->why.layer;
    cJSON *list = json_set(decision, "rulings", json_new_array());
    for (size_t i = 0; i < rulings->group_count; i++) {
        const struct judgement *judgement = &rulings->groups[i].judgement;
        cJSON *item = json_set(list, NULL, json_new_object());
        rulings_set_members(item, judgement);
        json_set_integer(item, "count", (int64_t)rulings->groups[i].effect_count);
        buf_format(&rules, "%s%s", i > 0 ? "; " : "", judgement->why.rule);
        if (string_equal(layer, "built-in"))
            layer = judgement->why.layer;
    }
    if (strictest->verdict == VERDICT_ALLOW) {
        json_set_view(decision, "rule", buf_view(&rules));
        json_set_string(decision, "layer", layer);
    }
}

void rulings_mark_changes(cJSON *all, const struct rulings *rulings)
{
    size_t i = 0;
    for (cJSON *effect = all->child; effect; effect = effect->next, i++)
        if (i == 0 || rulings->group_of[i] != rulings->group_of[i - 1])
            rulings_set_members(effect, &rulings->groups[rulings->group_of[i]].judgement);
}

/* A shown effect may have further members or a masked URL, so only these can identify it. */
static char *rulings_effect_key(const cJSON *effect)
{
    return string_format("%s %s %s", json_text(effect, "kind"), json_text(effect, "address"),
                         json_text(effect, "path"));
}

void rulings_mark_each(cJSON *shown, const cJSON *all, const struct rulings *rulings)
{
    struct map by_key = {0};
    size_t i = 0;
    for (const cJSON *effect = all->child; effect; effect = effect->next, i++) {
        AUTO_FREE char *key = rulings_effect_key(effect);
        struct judgement *judgement = &rulings->groups[rulings->group_of[i]].judgement;
        void **slot = map_slot(&by_key, view_of(key));
        /* Two names that are not UTF-8 can be spelled alike in JSON. Both then show the stricter verdict. */
        const struct judgement *earlier = *slot;
        if (!earlier || judgement->verdict < earlier->verdict)
            *slot = judgement;
    }
    for (cJSON *effect = shown->child; effect; effect = effect->next) {
        AUTO_FREE char *key = rulings_effect_key(effect);
        const struct judgement *judgement = map_get(&by_key, view_of(key));
        if (judgement)
            rulings_set_members(effect, judgement);
    }
    map_free(&by_key, NULL);
}
