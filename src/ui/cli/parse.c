#include "ui/cli/cli.h"

#include "core/base/utf8.h"
#include "ui/cli/suggest.h"
#include "ui/cli/table.h"

#include <string.h>

/* Small enough to be counted in milliseconds without overflow. */
enum { MAX_COUNT = 1000000000 };

struct parser {
    struct options *options;
    char **next;
    char **end;
    const struct command_descriptor *command; /* NULL until the first operand */
    uint64_t given;                           /* a bit for each row of cli_flags */
    bool flags_ended;
    bool help;
    bool version;
};

static struct view first_word(const char *name)
{
    return view_slice(view_of(name), 0, strcspn(name, " "));
}

static struct view without_dashes(struct view name)
{
    while (view_starts(name, "-"))
        name = view_from(name, 1);
    return name;
}

static bool unknown_flag(struct view name, struct error *err)
{
    struct suggestion near = {without_dashes(name), 2, NULL};
    for (const struct flag_descriptor *flag = cli_flags; flag->name; flag++) {
        struct view spelling = without_dashes(view_of(flag->name));
        suggestion_offer(&near, spelling, flag->name);
        if (near.word.len >= 3)
            suggestion_offer(&near, view_slice(spelling, 0, near.word.len), flag->name);
    }
    if (near.name)
        return error_set(err, ERROR_USAGE, "unknown flag %.*s; did you mean %s?", VIEW_ARGS(name), near.name);
    return error_set(err, ERROR_USAGE,
                     "unknown flag %.*s; holdfast --help lists the flags, and -- before a word keeps it from being one",
                     VIEW_ARGS(name));
}

static bool check_choice(const struct flag_descriptor *flag, const char *value, struct error *err)
{
    if (!flag->choices || name_index(flag->choices, value) >= 0)
        return true;
    AUTO_BUF struct buf choices = {0};
    flag_write_value(&choices, flag);
    struct suggestion near = {view_of(value), 2, NULL};
    for (size_t i = 0; flag->choices[i]; i++)
        suggestion_offer(&near, view_of(flag->choices[i]), flag->choices[i]);
    error_format(err, ERROR_USAGE, "%s takes %s, not \"%s\"", flag->name, buf_string(&choices), value);
    return near.name && error_set(err, ERROR_USAGE, "%s; did you mean %s?", err->message, near.name);
}

static bool store_count(int64_t *field, const struct flag_descriptor *flag, const char *value, struct error *err)
{
    uint64_t count = 0;
    if (!view_to_number(view_of(value), &count) || count < 1 || count > MAX_COUNT)
        return error_set(err, ERROR_USAGE, "%s takes a whole number from 1 to %d, not \"%s\"", flag->name, MAX_COUNT,
                         value);
    *field = (int64_t)count;
    return true;
}

static bool store_port(struct strings *field, const struct flag_descriptor *flag, const char *value, struct error *err)
{
    uint64_t port = 0;
    if (!view_to_number(view_of(value), &port) || port < 1 || port > UINT16_MAX)
        return error_set(err, ERROR_USAGE, "%s takes a port number from 1 to 65535, not \"%s\"", flag->name, value);
    strings_add(field, value);
    return true;
}

static bool parse_store(struct parser *parser, const struct flag_descriptor *flag, const char *value, struct error *err)
{
    void *field = (char *)parser->options + flag->field;
    switch (flag->kind) {
    case FLAG_TEXT:
    case FLAG_OPTIONAL:
        *(const char **)field = value;
        break;
    case FLAG_LIST:
        strings_add(field, value);
        break;
    case FLAG_PORTS:
        return store_port(field, flag, value, err);
    case FLAG_COUNT:
        return store_count(field, flag, value, err);
    case FLAG_OUTPUT:
        *(enum output *)field = (enum output)name_index(flag->choices, value);
        break;
    case FLAG_SWITCH:
        *(bool *)field = true;
        break;
    case FLAG_HELP:
        parser->help = true;
        break;
    case FLAG_VERSION:
        parser->version = true;
        break;
    }
    return true;
}

/* "--name VALUE" or "--name=VALUE". */
static bool read_flag(struct parser *parser, const char *argument, struct error *err)
{
    struct view name = view_slice(view_of(argument), 0, strcspn(argument, "="));
    const struct flag_descriptor *flag = cli_flags;
    while (flag->name && !view_is(name, flag->name) && !(flag->alias && view_is(name, flag->alias)))
        flag++;
    if (!flag->name)
        return unknown_flag(name, err);
    parser->given |= UINT64_C(1) << (flag - cli_flags);

    const char *value = argument[name.len] ? argument + name.len + 1 : NULL;
    AUTO_BUF struct buf expected = {0};
    flag_write_value(&expected, flag);
    if (!expected.len)
        return value ? error_set(err, ERROR_USAGE, "%s takes no value", flag->name)
                     : parse_store(parser, flag, "", err);
    if (flag->kind == FLAG_OPTIONAL && !value && (parser->next == parser->end || **parser->next == '-'))
        return parse_store(parser, flag, "", err);
    if (!value && parser->next < parser->end && !string_starts(*parser->next, "--"))
        value = *parser->next++;
    if (!value || !*value)
        return error_set(err, ERROR_USAGE, "%s needs a value: %s %s", flag->name, flag->name, buf_string(&expected));
    return check_choice(flag, value, err) && parse_store(parser, flag, value, err);
}

/* Sets the command, which is the full-screen UI if `word` begins a prompt. A word that is nearly a command is an error,
 * so that a slip is not sent to a model. */
static bool read_command(struct parser *parser, const char *word, struct error *err)
{
    AUTO_FREE char *two_words = string_format("%s %s", word, parser->next < parser->end ? *parser->next : "");
    parser->command = command_named(two_words);
    if (parser->command) {
        parser->next++;
        return true;
    }
    parser->command = *word ? command_named(word) : NULL;
    if (parser->command)
        return true;
    struct suggestion near = {view_of(word), 1, NULL};
    for (const struct command_descriptor *command = cli_commands; command->name; command++)
        suggestion_offer(&near, first_word(command->name), command->name);
    if (near.name)
        return error_set(err, ERROR_USAGE,
                         "\"%s\" is not a command; did you mean holdfast %s? To begin a prompt with it, put -- first",
                         word, near.name);
    parser->command = cli_commands;
    strings_add(&parser->options->operands, word);
    return true;
}

static bool read_argument(struct parser *parser, struct error *err)
{
    const char *argument = *parser->next++;
    if (!parser->flags_ended && argument[0] == '-' && argument[1]) {
        parser->flags_ended = string_equal(argument, "--");
        return parser->flags_ended || read_flag(parser, argument, err);
    }
    if (!parser->flags_ended && !parser->command) {
        /* "help run" asks for help; "help me fix this" is a prompt. */
        bool asks = string_equal(argument, "help") && parser->end - parser->next < 2;
        parser->help |= asks;
        return asks || read_command(parser, argument, err);
    }
    strings_add(&parser->options->operands, argument);
    parser->flags_ended |= parser->command && (parser->command->traits & OPERAND_ENDS_FLAGS);
    return true;
}

static bool misplaced_flag(const struct flag_descriptor *flag, enum command here, struct error *err)
{
    for (const struct flag_descriptor *longer = cli_flags; longer->name; longer++)
        if ((longer->commands & COMMAND_BIT(here)) && string_starts(longer->name, flag->name))
            return error_set(err, ERROR_USAGE, "%s does not apply here; did you mean %s?", flag->name, longer->name);
    AUTO_BUF struct buf takers = {0};
    for (const struct command_descriptor *command = cli_commands; command->name; command++)
        if (flag->commands & COMMAND_BIT(command->command))
            buf_format(&takers, "%sholdfast %s", takers.len ? ", " : "",
                       *command->name ? command->name : command->operands);
    return error_set(err, ERROR_USAGE, "%s does not apply here; it is for %s", flag->name, buf_string(&takers));
}

static bool check_whole(const struct parser *parser, struct error *err)
{
    const struct command_descriptor *command = parser->command;
    const struct strings *operands = &parser->options->operands;
    for (size_t i = 0; cli_flags[i].name; i++)
        if ((parser->given >> i & 1) && !(cli_flags[i].commands & COMMAND_BIT(command->command)))
            return misplaced_flag(&cli_flags[i], command->command, err);
    if (operands->count && !(command->traits & TAKES_OPERANDS))
        return error_set(err, ERROR_USAGE, "%s takes no operand, but was given \"%s\"", command->name,
                         operands->items[0]);
    if (!operands->count && (command->traits & NEEDS_OPERANDS))
        return error_set(err, ERROR_USAGE, "%s needs an operand: holdfast %s %s", command->name, command->name,
                         command->operands);
    /* What goes to a gate travels as JSON, and a repaired command would not be the one that was given. */
    for (size_t i = 0; i < operands->count && !command->perform; i++)
        if (!utf8_valid(view_of(operands->items[i])))
            return error_set(err, ERROR_USAGE, "\"%s\" is not UTF-8; convert it, for instance with iconv",
                             operands->items[i]);
    return true;
}

bool cli_parse(struct options *options, int count, char **arguments, struct error *err)
{
    *options = (struct options){0};
    struct parser parser = {.options = options, .next = arguments + (count > 0), .end = arguments + count};
    while (parser.next < parser.end)
        if (!read_argument(&parser, err))
            return false;
    if (!parser.command)
        parser.command = cli_commands;
    options->name = parser.command->name;
    options->command = parser.help ? COMMAND_HELP : parser.version ? COMMAND_VERSION : parser.command->command;
    return parser.help || parser.version || check_whole(&parser, err);
}
