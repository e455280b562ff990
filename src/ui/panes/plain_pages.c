#include "ui/panes/plain_pages.h"

#include "core/proto/names.h"
#include "ui/panes/pane.h"
#include "ui/panes/plain_draft.h"
#include "ui/panes/review.h"
#include "ui/panes/slash.h"
#include "ui/view/draft_rows.h"

#include <inttypes.h>

static const char *const screen_only[] = {"find", "copy", "mouse", NULL};

static void print_help(struct paper *paper, struct ui *ui);

static void print_changes(struct paper *paper, struct changeset *changes)
{
    AUTO_LINES struct lines rows = {0};
    sheet_render(&rows, changes, paper->width - PAPER_INDENT);
    paper_indented_rows(paper, &rows);
}

static void print_diff(struct paper *paper, struct ui *ui)
{
    bool drafted = !shown_draft_is_empty(&ui->scene.draft);
    if (!changeset_is_empty(&ui->scene.landed) && !shown_draft_has_work(&ui->scene.draft))
        print_changes(paper, &ui->scene.landed);
    else if (!drafted)
        paper_say(paper, "Nothing has changed in this conversation.");
    if (drafted)
        plain_draft_print(paper, ui, false);
}

static void print_status(struct paper *paper, struct ui *ui)
{
    const struct scene *scene = &ui->scene;
    const cJSON *boundary;
    cJSON_ArrayForEach(boundary, scene->boundaries)
        paper_say(paper, "%s: %s, %s", json_text(boundary, "id"), json_text(boundary, "status"),
                  json_text(boundary, "mechanism"));
    for (size_t i = 0; i < scene->contact_count; i++)
        paper_say(paper, "contacted %s: %" PRId64 " bytes sent, %" PRId64 " received", scene->contacts[i].host,
                  scene->contacts[i].sent, scene->contacts[i].received);
    AUTO_LINE struct line amount = {0};
    draft_rows_amount(&amount, STYLE(TONE_PLAIN), &scene->draft, true);
    paper_say(paper, "unlanded: %s", shown_draft_is_empty(&scene->draft) ? "nothing" : buf_string(&amount.text));
    paper_say(paper, "refusals: %zu; tokens: %" PRId64, scene->violation_count, scene->tokens);
    if (!scene->cost_unknown)
        paper_say(paper, "cost: $%.2f", scene->cost_usd);
    paper_say(paper, "audit head: %s", scene->audit_head ? scene->audit_head : "none yet");
}

static const struct {
    const char *name;
    const char *help;
    void (*print)(struct paper *paper, struct ui *ui);
} pages[] = {
    {"/help", NULL, print_help},
    {"/diff", NULL, print_diff},
    {"/status", "print the boundaries, hosts contacted, what is unlanded and cost", print_status},
};

static void print_help(struct paper *paper, struct ui *ui)
{
    (void)ui;
    for (const struct slash *slash = slashes; slash->name; slash++)
        if (slash->help && name_index(screen_only, slash->name) < 0)
            paper_say(paper, "/%s%s%s: %s", slash->name, slash->argument ? " " : "",
                      slash->argument ? slash->argument : "", slash->help);
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        if (pages[i].help)
            paper_say(paper, "%s: %s", pages[i].name, pages[i].help);
    paper_say(paper, "!COMMAND runs your own command. Ctrl-C clears the line, else interrupts, else (twice) quits.");
}

bool plain_page(struct paper *paper, struct ui *ui, struct view line)
{
    size_t end = size_min(view_find_byte(line, ' '), view_find_byte(line, '\n'));
    AUTO_FREE char *word = view_copy(view_slice(line, 0, end));
    if (*word == '/' && name_index(screen_only, word + 1) >= 0) {
        paper_say(paper, "%s needs the full screen.", word);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        if (view_is(line, pages[i].name)) {
            pages[i].print(paper, ui);
            return true;
        }
    }
    return plain_draft_command(paper, ui, line);
}

bool plain_list(struct paper *paper, const cJSON *menu)
{
    paper_say(paper, "List: %s", json_text(menu, "title"));
    bool choosable = false;
    size_t number = 0;
    const cJSON *items = json_array(menu, "items");
    const cJSON *item;
    cJSON_ArrayForEach(item, items) {
        const char *detail = json_text(item, "detail");
        const char *note = json_text(item, "note");
        struct view label = view_trim(view_of(json_text(item, "label")));
        paper_say(paper, "%zu. %.*s%s%s%s%s", ++number, VIEW_ARGS(label), *detail ? ": " : "", detail,
                  *note ? "; " : "", note);
        choosable |= json_get(item, "op") || json_get(item, "items");
    }
    if (!number)
        paper_say(paper, "%s", json_text(menu, "empty"));
    if (choosable && json_string(menu, "verb"))
        paper_say(paper, "A number %s that item.", json_text(menu, "verb"));
    return choosable;
}

void plain_request(struct paper *paper, struct ui *ui, bool answerable, int64_t now_ms)
{
    struct review *review = &ui->review;
    struct request *request = review_request(ui);
    if (request->whole)
        plain_draft_print(paper, ui, true);
    else if (!changeset_is_empty(&request->changes))
        print_changes(paper, &request->changes);
    /* Measuring the pane puts the request into words. */
    approvals_pane.height(ui, paper->width);
    paper_rows(paper, &review->rows);
    if (answerable && request->whole && draft_review_is_void(ui, request))
        paper_say(paper, "Type x and a number to put work back, n and a reason to take the turn back, or a prompt.");
    else if (answerable && request->whole)
        paper_say(paper, "Type y to land it, n and a reason to take the turn back, or a prompt to go on.%s",
                  draft_review_tally(ui, request).conflicts ? " /resolve hands the conflicts to the model." : "");
    else if (answerable)
        paper_say(paper, "The request above has %zu lines. Type y to approve, %sor n and a reason to reject.",
                  review->rows.count, json_string(request->json, "grant") ? "a to grant, " : "");
    review->visible = true;
    review->action_seen = review->grant_seen = review->rows.count > 0;
    review->shown_ms = now_ms;
}
