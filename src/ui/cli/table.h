/* The commands and the flags, each declared once. Parsing and help both read these tables. */
#pragma once

#include "core/proto/options.h"

enum command_trait {
    TAKES_OPERANDS = 1 << 0,
    NEEDS_OPERANDS = 1 << 1,
    OPERAND_ENDS_FLAGS = 1 << 2, /* what follows the first operand belongs to another program */
};

struct command_descriptor {
    enum command command;
    unsigned traits;
    const char *name; /* one or two words; "" for the full-screen UI */
    const char *operands;
    const char *summary;
    const char *details;
    enum status (*perform)(const struct options *options); /* NULL if it needs a gate */
};

enum flag_kind {
    FLAG_TEXT,     /* const char *; one of `choices`, if there are any */
    FLAG_OPTIONAL, /* const char *; "" if no value follows */
    FLAG_LIST,     /* struct strings; may be repeated */
    FLAG_PORTS,    /* the same, and each is a port number */
    FLAG_COUNT,    /* int64_t, from 1 */
    FLAG_OUTPUT,   /* enum output */
    FLAG_SWITCH,   /* bool; no value */
    FLAG_HELP,     /* no value */
    FLAG_VERSION,  /* no value */
};

struct flag_descriptor {
    const char *name;
    const char *alias; /* or NULL */
    enum flag_kind kind;
    unsigned commands; /* COMMAND_BIT of each command that takes it */
    size_t field;      /* its offset in struct options */
    const char *value; /* the value's name in help; NULL if it has choices, or no value */
    const char *const *choices;
    const char *summary;
};

#define COMMAND_BIT(command) (1U << (command))

/* Each ends with an entry whose name is NULL. The first command is the full-screen UI. */
extern const struct command_descriptor cli_commands[];
extern const struct flag_descriptor cli_flags[];

/* NULL if there is none. */
const struct command_descriptor *command_named(const char *name);
/* Appends what may follow the flag: "DIR", "chat|responses|messages" or nothing. */
void flag_write_value(struct buf *out, const struct flag_descriptor *flag);
