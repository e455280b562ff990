#include "core/proto/options_write.h"

static void options_write_pair(struct strings *words, const char *name, const char *value)
{
    strings_add(words, name);
    strings_add(words, value);
}

void options_write(struct strings *words, const struct options *options)
{
    strings_take(words, string_format("%d", (int)options->command));
    for (const struct option_member *member = option_members; member->name; member++) {
        const void *value = (const char *)options + member->offset;
        const struct strings *list = value;
        for (size_t i = 0; member->form == OPTION_LIST && i < list->count; i++)
            options_write_pair(words, member->name, list->items[i]);
        if (member->form == OPTION_TEXT && *(const char *const *)value)
            options_write_pair(words, member->name, *(const char *const *)value);
        if (member->form == OPTION_FLAG && *(const bool *)value)
            options_write_pair(words, member->name, "yes");
        if (member->form == OPTION_NUMBER && *(const int64_t *)value) {
            strings_add(words, member->name);
            strings_take(words, string_format("%lld", (long long)*(const int64_t *)value));
        }
    }
}
