#include "ui/evidence/logged_names.h"

enum rule rule_of_text(const char *text)
{
    static const char *const starts[] = {
#define X(name, start, end) start,
        RULES(X)
#undef X
    };
    enum rule rule = RULE_NONE;
    while (rule < RULE_OTHER && !string_starts(text, starts[rule]))
        rule++;
    return rule;
}

enum effect_kind effect_kind_named(const char *name)
{
    /* In stored logs: a job could write anywhere in that folder. */
    if (string_equal(name, "open_folder"))
        return EFFECT_WRITE;
    for (enum effect_kind kind = EFFECT_NONE; effect_kind_name(kind); kind++)
        if (string_equal(effect_kind_name(kind), name))
            return kind;
    return EFFECT_NONE;
}
