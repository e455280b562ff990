#include "ui/panes/help.h"

#include "ui/panes/bindings.h"
#include "ui/panes/menu.h"
#include "ui/panes/slash.h"

enum { LABEL_CELLS = 18 };

/* Those that no table binds. */
static const char *const other_keys[][2] = {
    {"y Enter", "approve a request once; land what is selected of the draft"},
    {"y all Enter", "land the draft without seeing every file's name"},
    {"a Enter", "approve it, and grant the scope that it states"},
    {"n [why] Enter", "reject it, with a note; take the draft's last turn back"},
    {"Home End", "in Conversation, its start or end"},
    {"Ctrl-F", "in Conversation, search it"},
    {"↑ ↓ Enter", "in Boundaries, open a row's evidence and gaps"},
    {"Ctrl-A Ctrl-E", "in the input, the line's start or end"},
    {"Alt-B Alt-F", "in the input, a word back or on"},
    {"Ctrl-W Ctrl-Y", "in the input, cut a word, or put back what was cut"},
    {"Ctrl-U Ctrl-K", "in the input, cut to the line's start or end"},
};

void help_add(cJSON *menu, const char *label, const char *meaning)
{
    AUTO_LINE struct line padded = {0};
    line_add_string(&padded, STYLE(TONE_PLAIN), label);
    line_fill(&padded, STYLE(TONE_PLAIN), " ", LABEL_CELLS);
    menu_add(menu, buf_string(&padded.text), meaning);
}

void help_open(struct ui *ui)
{
    cJSON *menu = menu_new("Keys and commands", NULL);
    json_set_string(menu, "verb", "closes");
    bindings_add_help(menu);
    for (size_t i = 0; i < COUNT_OF(other_keys); i++)
        help_add(menu, other_keys[i][0], other_keys[i][1]);
    diff_view_add_help(menu);
    slash_add_help(menu);
    picker_open(&ui->picker, menu);
}
