#include "ui/cli/help.h"

enum { LABEL_WIDTH = 31 };

static void write_row(struct buf *out, const struct buf *label, const char *summary)
{
    buf_format(out, "  %-*s %s\n", LABEL_WIDTH, buf_string(label), summary);
}

static void write_commands(struct buf *out)
{
    buf_append_string(out, "Commands:\n");
    for (const struct command_descriptor *command = cli_commands; command->name; command++) {
        AUTO_BUF struct buf label = {0};
        buf_format(&label, "%s %s", *command->name ? command->name : "(none)", command->operands);
        write_row(out, &label, command->summary);
    }
}

static void write_flags(struct buf *out, const struct command_descriptor *command)
{
    buf_append_string(out, "\nFlags:\n");
    for (const struct flag_descriptor *flag = cli_flags; flag->name; flag++) {
        if (!(flag->commands & COMMAND_BIT(command->command)))
            continue;
        AUTO_BUF struct buf label = {0};
        if (flag->alias)
            buf_format(&label, "%s, ", flag->alias);
        buf_format(&label, "%s ", flag->name);
        flag_write_value(&label, flag);
        write_row(out, &label, flag->summary);
    }
}

void help_write(struct buf *out, const struct command_descriptor *command)
{
    if (*command->name) {
        buf_format(out, "Usage: holdfast %s [FLAGS]%s%s\n\n%s.\n\n%s", command->name, *command->operands ? " " : "",
                   command->operands, command->summary, command->details);
        write_flags(out, command);
        return;
    }
    buf_append_string(out, "Holdfast is a terminal coding agent whose controls hold against a hostile model.\n\n"
                           "Usage: holdfast [COMMAND] [FLAGS] [OPERANDS]\n\n");
    write_commands(out);
    write_flags(out, command);
    buf_append_string(out, "\nholdfast COMMAND --help shows a command's own flags.\n\n"
                           "Exit status: 0 done, 1 error, 2 usage or invalid config, 3 stopped by policy,\n"
                           "4 limit, time-out or interrupt, 5 a check said no.\n");
}
