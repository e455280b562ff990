#include "ui/panes/slash.h"

#include "ui/panes/copy.h"
#include "ui/panes/draft_commands.h"
#include "ui/panes/menu.h"
#include "ui/panes/themes.h"

#include <stdlib.h>

void slash_add_help(cJSON *menu)
{
    for (const struct slash *slash = slashes; slash->name; slash++) {
        AUTO_FREE char *label = string_format("/%-8s %-8s", slash->name, slash->argument ? slash->argument : "");
        if (slash->help)
            menu_add(menu, label, slash->help);
    }
}

static void slash_help(struct ui *ui, const char *argument)
{
    (void)argument;
    cJSON *menu = menu_new("Commands", NULL);
    json_set_string(menu, "verb", "closes");
    slash_add_help(menu);
    picker_open(&ui->picker, menu);
}

static void slash_mouse(struct ui *ui, const char *argument)
{
    (void)argument;
    ui->mouse = !ui->mouse;
    string_replace(&ui->hint,
                   ui->mouse ? "The mouse clicks and scrolls." : "The mouse selects text, as the terminal does.");
}

static const char *slash_mode_meaning(const char *mode)
{
    static const char *const meanings[][2] = {
        {"plan", "nothing changes"},
        {"ask", "each command and each change asks"},
        {"review", "each step's changes ask"},
        {"draft", "changes gather in a draft, which you land"},
        {"auto", "changes land unasked, unless they are guarded"},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (string_equal(mode, meanings[i][0]))
            return meanings[i][1];
    return "";
}

static void slash_mode(struct ui *ui, const char *argument)
{
    if (*argument) {
        json_set_string(ui_send(ui, "mode"), "mode", argument);
        return;
    }
    AUTO_STRINGS struct strings modes = {0};
    json_strings(&modes, ui->hello, "modes");
    cJSON *menu = menu_new("Mode", NULL);
    for (size_t i = 0; i < modes.count; i++) {
        AUTO_FREE char *detail = string_format("%s%s", json_is(ui->scene.run, "mode", modes.items[i]) ? "now: " : "",
                                               slash_mode_meaning(modes.items[i]));
        cJSON *item = menu_add(menu, modes.items[i], detail);
        json_set_string(menu_set_op(item, "mode"), "mode", modes.items[i]);
    }
    picker_open(&ui->picker, menu);
}

static void slash_init(struct ui *ui, const char *argument)
{
    (void)argument;
    ui_prompt(ui, VIEW("Study this project and write AGENTS.md at its root, or improve the one that is there. In under "
                       "60 lines, tell a coding agent how to build, test and lint, where things are, and which "
                       "conventions the code follows. Include only what you have checked."));
}

const struct slash slashes[] = {
    {"help", NULL, "list the commands", NULL, slash_help},
    {"mode", "[MODE]", "switch to plan, ask, review, draft or auto", NULL, slash_mode},
    {"model", "[ID]", "list the endpoint's models, or switch to one", "models", NULL},
    {"land", NULL, "propose what is selected of the draft", NULL, draft_commands_land},
    {"drop", NULL, "throw the draft away, or a part of it", NULL, draft_commands_drop},
    {"resolve", "[HOW]", "hand the draft's conflicts to the model", NULL, draft_commands_resolve},
    {"drafts", NULL, "list this workspace's drafts", "drafts", NULL},
    {"undo", "[N]", "take back this conversation's last N steps", "undo", NULL},
    {"redo", NULL, "bring back what was last undone", "redo", NULL},
    {"rewind", NULL, "go back to before a turn, as Esc Esc does", "rewind", NULL},
    {"new", NULL, "start a new conversation", "new", NULL},
    {"clear", NULL, NULL, "new", NULL},
    {"resume", "[ID]", "go on with an earlier conversation", "resume", NULL},
    {"find", "[TEXT]", "search the conversation, as Ctrl-F does", NULL, find_open},
    {"copy", NULL, "copy the last answer, or one of its code blocks", NULL, copy_answer},
    {"export", NULL, "save this conversation as Markdown", "export", NULL},
    {"compact", "[FOCUS]", "replace the conversation with a summary", "compact", NULL},
    {"jobs", NULL, "list background jobs, and stop one", "jobs", NULL},
    {"theme", "[NAME]", "preview the themes, and save one", NULL, themes_command},
    {"mcp", "[NAME]", "list the MCP servers, or review and approve one", "mcp", NULL},
    {"mouse", NULL, "free the mouse to select text, or take it back", NULL, slash_mouse},
    {"diff", NULL, "review the changes", NULL, diff_view_open},
    {"grants", NULL, "list what is granted; revoke or save a grant", "grants", NULL},
    {"init", NULL, "have the model write AGENTS.md", NULL, slash_init},
    {"quit", NULL, "end the run", "quit", NULL},
    {"exit", NULL, NULL, "quit", NULL},
    {0},
};

static enum slash_outcome slash_refuse(struct ui *ui, char *hint)
{
    free(ui->hint);
    ui->hint = hint;
    return SLASH_REFUSED;
}

enum slash_outcome slash_run(struct ui *ui, struct view text)
{
    if (!view_starts(text, "/"))
        return SLASH_NONE;
    size_t end = 1;
    while (end < text.len && text.data[end] >= 'a' && text.data[end] <= 'z')
        end++;
    if (end < text.len && text.data[end] != ' ' && text.data[end] != '\n')
        return SLASH_NONE;
    struct view name = view_slice(text, 1, end);
    AUTO_FREE char *argument = view_copy(view_trim(view_from(text, end)));
    const struct slash *slash = slashes;
    while (slash->name && !view_is(name, slash->name))
        slash++;
    if (!slash->name)
        return slash_refuse(
            ui, string_format("There is no /%.*s. /help lists the commands; a leading space sends it as text.",
                              VIEW_ARGS(view_slice(name, 0, 20))));
    if (*argument && !slash->argument)
        return slash_refuse(ui, string_format("/%s takes nothing after its name.", slash->name));
    if (slash->run)
        slash->run(ui, argument);
    else
        json_set_string(ui_send(ui, slash->op), "argument", *argument ? argument : NULL);
    return SLASH_DONE;
}
