/* Slash commands: one table, from which running, help and completion derive. */
#pragma once

#include "ui/panes/ui.h"

struct slash {
    const char *name;                                 /* NULL ends the table */
    const char *argument;                             /* what may follow the name, for help; NULL if nothing may */
    const char *help;                                 /* NULL for another name of a command */
    const char *op;                                   /* sent to the gate, with `argument` if one was given */
    void (*run)(struct ui *ui, const char *argument); /* for one that the ui does itself, in place of `op` */
};

extern const struct slash slashes[];

/* Adds an item to a menu for each command. */
void slash_add_help(cJSON *menu);

enum slash_outcome {
    SLASH_NONE, /* the text is a prompt, such as one that starts with an absolute path */
    SLASH_DONE,
    SLASH_REFUSED, /* `ui->hint` says why; keep the input */
};

enum slash_outcome slash_run(struct ui *ui, struct view text);
