#include "ui/evidence/allowance.h"

#include "ui/evidence/logged_decision.h"

#include <stdlib.h>
#include <string.h>

void allowance_free(struct allowance *allowance)
{
    free(allowance->first);
    map_free(&allowance->others, free);
    *allowance = (struct allowance){0};
}

void allowance_note(struct allowance *allowance, const cJSON *decision, const char *approval)
{
    struct ruled_effect each = logged_decision_first_effect(decision);
    for (bool first = true; each.effect; each = logged_decision_next_effect(each), first = false) {
        bool unasked = !approval || json_is(each.ruling, "verdict", "allow");
        /* A log of revision 1 has the rule of an allowed action's first effect alone. */
        bool unknown = unasked && !first && each.ruling == decision;
        AUTO_FREE char *words = string_format("%s%s", unasked ? json_text(each.ruling, "rule") : approval,
                                              unknown ? " (recorded for the action's first effect)" : "");
        if (first)
            string_replace(&allowance->first, words);
        if (string_equal(words, allowance->first))
            continue;
        AUTO_BUF struct buf key = {0};
        logged_decision_write_key(&key, logged_decision_kind_of_effect(each), each.effect);
        void **slot = map_slot(&allowance->others, buf_view(&key));
        free(*slot);
        *slot = string_copy(words);
    }
}

static const char *allowance_find_other(const struct allowance *allowance, const char *kind, const cJSON *item)
{
    AUTO_BUF struct buf key = {0};
    logged_decision_write_key(&key, kind, item);
    return map_get(&allowance->others, buf_view(&key));
}

/* In a stored log, a job wrote by the ruling on the folder that it was given. */
static const char *allowance_find_folder(const struct allowance *allowance, const char *path)
{
    for (size_t length = strlen(path); allowance->others.count > 0 && length > 0; length--) {
        if (path[length] != '/' && path[length] != '\0')
            continue;
        AUTO_JSON cJSON *folder = json_new_object();
        json_set_view(folder, "path", (struct view){path, length});
        const char *found = allowance_find_other(allowance, "open_folder", folder);
        if (found)
            return found;
    }
    return NULL;
}

const char *allowance_for_change(const struct allowance *allowance, const cJSON *file_change)
{
    const char *other = json_true(file_change, "direct")
                            ? allowance_find_folder(allowance, json_text(file_change, "path"))
                            : allowance_find_other(allowance, logged_decision_kind_of_change(file_change), file_change);
    return other ? other : allowance->first;
}

const char *allowance_for_egress(const struct allowance *allowance, const cJSON *egress)
{
    const char *other = allowance_find_other(allowance, logged_decision_kind_of_egress(egress), egress);
    return other ? other : allowance->first;
}
