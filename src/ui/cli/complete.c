#include "ui/cli/complete.h"

#include "ui/cli/table.h"

#include <string.h>

/* What the finished words say about the next one. */
struct position {
    const struct command_descriptor *command;
    const struct flag_descriptor *flag; /* one that still lacks its value */
    struct buf name;                    /* the words that are not flags, each followed by a space */
    bool flags_ended;
};

static const struct flag_descriptor *flag_with_value(struct view name)
{
    for (const struct flag_descriptor *flag = cli_flags; flag->name; flag++)
        if (view_is(name, flag->name) && (flag->value || flag->choices))
            return flag;
    return NULL;
}

static void complete_advance(struct position *position, const char *word)
{
    if (word[0] == '-') {
        position->flag = flag_with_value(view_of(word));
        position->flags_ended = string_equal(word, "--");
    } else if (position->flag) {
        position->flag = NULL;
    } else {
        position->flags_ended = position->command->traits & OPERAND_ENDS_FLAGS;
        buf_append_string(&position->name, word);
        const struct command_descriptor *command = command_named(buf_string(&position->name));
        position->command = command ? command : position->command;
        buf_append_byte(&position->name, ' ');
    }
}

static void offer_choices(struct buf *out, const struct flag_descriptor *flag, struct view before, const char *typed)
{
    for (size_t i = 0; flag && flag->choices && flag->choices[i]; i++)
        if (string_starts(flag->choices[i], typed))
            buf_format(out, "%.*s%s\t\n", VIEW_ARGS(before), flag->choices[i]);
}

static void offer_flags(struct buf *out, const struct command_descriptor *command, const char *typed)
{
    size_t length = strcspn(typed, "=");
    if (typed[length])
        offer_choices(out, flag_with_value(view_slice(view_of(typed), 0, length)),
                      view_slice(view_of(typed), 0, length + 1), typed + length + 1);
    for (const struct flag_descriptor *flag = cli_flags; flag->name; flag++)
        if ((flag->commands & COMMAND_BIT(command->command)) && string_starts(flag->name, typed))
            buf_format(out, "%s\t%s\n", flag->name, flag->summary);
}

static void offer_commands(struct buf *out, const char *before, const char *typed)
{
    AUTO_FREE char *start = string_format("%s%s", before, typed);
    AUTO_STRINGS struct strings offered = {0};
    for (const struct command_descriptor *command = cli_commands; command->name; command++) {
        if (!*command->name || !string_starts(command->name, start))
            continue;
        const char *rest = command->name + strlen(before);
        AUTO_FREE char *word = string_format("%.*s", (int)strcspn(rest, " "), rest);
        if (strings_contain(&offered, word))
            continue;
        strings_add(&offered, word);
        const struct command_descriptor *whole = *before ? command : command_named(word);
        buf_format(out, "%s\t%s\n", word, whole ? whole->summary : "");
    }
}

void complete_write(struct buf *out, const struct strings *words)
{
    struct position position = {.command = cli_commands};
    for (size_t i = 0; i + 1 < words->count && !position.flags_ended; i++)
        complete_advance(&position, words->items[i]);
    AUTO_BUF struct buf name = position.name;
    const char *typed = words->count ? words->items[words->count - 1] : "";
    if (position.flags_ended)
        return;
    if (typed[0] == '-')
        offer_flags(out, position.command, typed);
    else if (position.flag)
        offer_choices(out, position.flag, view_of(""), typed);
    else
        offer_commands(out, buf_string(&name), typed);
}
