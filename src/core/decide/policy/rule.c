#include "core/decide/policy/rule.h"

#include "core/base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *start;
    const char *end;
} rule_texts[] = {
#define X(name, start, end) {start, end},
    RULES(X)
#undef X
};

bool ruling_set(struct ruling *why, const char *layer, const char *format, ...)
{
    if (!why)
        return false;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(why->rule, sizeof why->rule, format, arguments) < 0)
        why->rule[0] = 0;
    va_end(arguments);
    why->rule[utf8_complete(view_of(why->rule))] = 0;
    why->layer = layer;
    why->kind = RULE_OTHER;
    return false;
}

bool ruling_give(struct ruling *why, const char *layer, enum rule rule, const char *argument)
{
    ruling_set(why, layer, "%s%s%s", rule_texts[rule].start, argument ? argument : "", rule_texts[rule].end);
    if (why)
        why->kind = rule;
    return false;
}
