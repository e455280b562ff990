/* The screen, driven by events and terminal bytes, with a clock that the test sets. */
#include "support/bench.h"

#include "ui/panes/theme.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ask_to_run(struct bench *bench, int id, const char *command)
{
    event(bench,
          "{'type':'approval_request','request':%d,'hash':'h%d','rule':'mode ask','grant':'this command',"
          "'reason':'To test','sandbox':{'access':'direct','network':'none','writable':'the workspace'},"
          "'effects':[{'kind':'execute','command':'%s'}]}",
          id, id, command);
    screen(bench);
}

static void ask_to_edit(struct bench *bench, struct view after)
{
    event_with(bench, "{'type':'content','sha256':'old'}", VIEW("one\ntwo\n"));
    event_with(bench, "{'type':'content','sha256':'new'}", after);
    event(bench, "{'type':'approval_request','request':1,'hash':'h1','rule':'mode ask','effects':[{'kind':'write',"
                 "'path':'a.txt','change':'modified','before':{'kind':'file','sha256':'old'},"
                 "'after':{'kind':'file','sha256':'new'}}]}");
    screen(bench);
}

static void ask_to_run_something_long(struct bench *bench)
{
    AUTO_BUF struct buf command = {0};
    buf_append_string(&command, "echo a");
    for (int i = 0; i < 200; i++)
        buf_append_string(&command, "\\n");
    buf_append_string(&command, "touch m");
    ask_to_run(bench, 1, buf_string(&command));
}

static void a_wide_screen_shows_four_panes(void **state)
{
    const char *shown = resize(*state, 120, 40);
    const char *const parts[] = {"▸ Conversation ─", "╭ Approvals ─", "╭ Diff ─",
                                 "╭ Boundaries ─",   "Ask anything",  "● shell_network     enforced  namespace"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(shown, parts[i]);
}

static void a_small_screen_shows_a_request_with_its_diff(void **state)
{
    ask_to_edit(*state, VIEW("one\n2\n"));
    const char *const parts[] = {"Proposes to edit a.txt  +1 -1", "Diff proposed", "two", "● 1 enforced"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(screen(*state), parts[i]);
    assert_null(strstr(screen(*state), "unseen"));
}

static void unseen_diff_lines_are_counted_until_shown(void **state)
{
    AUTO_BUF struct buf after = {0};
    for (int i = 0; i < 50; i++)
        buf_format(&after, "line %d\n", i);
    ask_to_edit(*state, buf_view(&after));
    /* A name, a hunk header, 2 removed and 50 added lines, of which 10 fit. */
    assert_contains(screen(*state), "44 diff lines unseen");
    for (int i = 0; i < 10; i++)
        type(*state, PAGE_DOWN);
    assert_contains(screen(*state), "line 49");
    assert_null(strstr(screen(*state), "unseen"));
}

static void announce(struct bench *bench, const char *digest, const char *format, int count)
{
    AUTO_BUF struct buf text = {0};
    for (int i = 0; i < count; i++)
        buf_format(&text, "%s %d\n", i % 20 == 10 || count > 1000 ? format : "same", i);
    AUTO_FREE char *source = string_format("{'type':'content','sha256':'%s'}", digest);
    event_with(bench, source, buf_view(&text));
}

#define CHANGE(path) "'path':'" path "','before':{'kind':'file','sha256':'A'},'after':{'kind':'file','sha256':'B'}"

static void ask_to_edit_two_files(struct bench *bench, int lines)
{
    announce(bench, "A", "old", lines);
    announce(bench, "B", "new", lines);
    event(bench,
          "{'type':'approval_request','request':1,'hash':'h1','rule':'mode ask','effects':[{'kind':'write'," CHANGE(
              "a.c") "},{'kind':'write'," CHANGE("b.c") "}]}");
    screen(bench);
}

static void ask_to_land(struct bench *bench, int files)
{
    announce(bench, "A", "old", 20);
    announce(bench, "B", "new", 20);
    AUTO_BUF struct buf effects = {0};
    for (int i = 1; i < files; i++)
        buf_format(&effects, "{'kind':'write','change':'modified'," CHANGE("f%d.c") "},", i);
    event(bench,
          "{'type':'approval_request','request':1,'hash':'h1','rule':'mode review','program':'make',"
          "'summary':{'files':%d},'effects':[%s{'kind':'remove','change':'removed','path':'last.c',"
          "'before':{'kind':'file','sha256':'A'},'after':{'kind':'absent'}}]}",
          files, buf_string(&effects));
    screen(bench);
}

static void a_large_landing_is_summed_up_and_leaves_the_room_to_its_diff(void **state)
{
    struct bench *bench = *state;
    ask_to_land(bench, 30);
    assert_contains(screen(bench), "Proposes to land changes to 30 files: delete 1, edit 29");
    assert_contains(screen(bench), "↓ 30 more lines (Tab here)");
    assert_int_equal(bench->ui.areas[PANE_DIFF].height, 9);
    size_t unseen = diff_view_unseen(&bench->ui);
    type(bench, PAGE_DOWN);
    assert_true(diff_view_unseen(&bench->ui) < unseen);
    type(bench, "\t" PAGE_DOWN);
    assert_contains(screen(bench), "│   edit f5.c  +1 -1");
    type(bench, PAGE_DOWN PAGE_DOWN PAGE_DOWN PAGE_DOWN);
    assert_contains(screen(bench), "│   delete last.c");
}

static void a_landing_of_one_file_is_named_once(void **state)
{
    ask_to_land(*state, 1);
    assert_contains(screen(*state), "Proposes to delete last.c");
    assert_null(strstr(screen(*state), "Proposes to land"));
}

static void an_answer_takes_the_place_of_its_proposal(void **state)
{
    event(*state, "{'type':'turn_start','text':'go'}");
    ask_to_run(*state, 1, "first");
    ask_to_run(*state, 2, "second");
    resize(*state, 120, 40);
    event(*state, "{'type':'approval','request':1,'answer':'reject'}");
    assert_null(strstr(screen(*state), "proposes to run first"));
    assert_contains(screen(*state), "? proposes to run second");
    assert_contains(screen(*state), "✗ rejected: run first");
    event(*state, "{'type':'approval','request':2,'answer':'once'}");
    assert_null(strstr(screen(*state), "proposes to"));
    assert_true(((struct bench *)*state)->ui.scene.story.entries[3].spaced);
}

static void a_squeezed_boundaries_pane_keeps_the_bad_news(void **state)
{
    for (int i = 0; i < 9; i++)
        event(*state, "{'type':'boundary','id':'sound%d','status':'enforced'}", i);
    event(*state, "{'type':'boundary','id':'transactions','status':'open'}");
    event(*state, "{'type':'policy_violation','kind':'read','path':'key'}");
    assert_contains(resize(*state, 120, 40), "● sound8");
    ask_to_edit_two_files(*state, 100);
    assert_contains(screen(*state), "✗ transactions      open");
    assert_contains(screen(*state), " more enforced");
    assert_contains(strstr(screen(*state), "╭ Boundaries"), "read key");
}

static void a_gap_shows_only_in_the_setting_that_has_it(void **state)
{
    static const char *const cases[][4] = {{"bubblewrap", "enforced", "enforced", ""},
                                           {"bubblewrap", "enforced", "open", "direct "},
                                           {"Landlock", "reduced", "open", "direct reduced "},
                                           {"Seatbelt", "enforced", "open", "direct macos "}};
    static const char *const settings[] = {"direct", "reduced", "macos"};
    struct bench *bench = *state;
    cJSON *gaps = json_set(bench->ui.hello, "gaps", json_new_array());
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        cJSON *gap = json_set(gaps, NULL, json_new_object());
        json_set_string(gap, "text", settings[i]);
        json_set_string(gap, "only", settings[i]);
    }
    bench->ui.boundary_row = 3;
    type(bench, "\t\t\t\r");
    assert_contains(screen(bench), "Known gap macos");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        event(bench, "{'type':'boundary','id':'shell_files','mechanism':'%s','status':'%s'}", cases[i][0], cases[i][1]);
        event(bench, "{'type':'boundary','id':'transactions','status':'%s'}", cases[i][2]);
        AUTO_BUF struct buf shown = {0};
        for (const char *at = screen(bench); (at = strstr(at, "Known gap "));) {
            at += strlen("Known gap ");
            buf_append(&shown, (struct view){at, strcspn(at, " ") + 1});
        }
        assert_string_equal(buf_string(&shown), cases[i][3]);
    }
}

static void the_help_has_the_keys_of_every_pane(void **state)
{
    static const char *const cases[][2] = {
        {"?reject", "n [why] Enter"}, {"?hunk", "[ ]"}, {"?search it", "Ctrl-F"}, {"?evidence", "↑ ↓ Enter"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        type(*state, cases[i][0]);
        assert_contains(screen(*state), cases[i][1]);
        type(*state, "\r");
    }
}

static void the_status_line_says_who_is_waited_for(void **state)
{
    struct bench *bench = *state;
    event(bench, "{'type':'turn_start','text':'go'}");
    event(bench, "{'type':'question','call':1,'text':'Which?'}");
    assert_contains(screen(bench), "? Waiting for your reply");
    json_set_string(bench->ui.hello, "watch", "read");
    ask_to_run(bench, 1, "ls");
    assert_contains(screen(bench), "? Waiting for an answer");
    event(bench, "{'type':'detached'}");
    assert_contains(screen(bench), "\n Ended ");
}

static void keys_move_by_hunk_and_by_file(void **state)
{
    ask_to_edit_two_files(*state, 100);
    assert_contains(screen(*state), "│ a.c  +5 -5");
    static const char *const steps[][2] = {{"\t\t\033[H", "• b.c  +5 -5"},
                                           {"]", "│ a.c  +5 -5"},
                                           {"]", "+new 30"},
                                           {"]", "+new 50"},
                                           {"[", "+new 30"},
                                           {"}", "│ b.c  +5 -5"},
                                           {"{", "│ a.c  +5 -5"},
                                           {"\033[F", "+new 90"},
                                           {"\033[H", "2 files"}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        type(*state, steps[i][0]);
        assert_contains(screen(*state), steps[i][1]);
    }
    assert_contains(screen(*state), "[ ] hunk  { } file  = scope  + zoom");
}

static void the_scope_is_the_proposal_the_turn_or_the_conversation(void **state)
{
    ask_to_edit_two_files(*state, 20);
    event(*state, "{'type':'file_change'," CHANGE("early.c") "}");
    event(*state, "{'type':'turn_start','text':'more'}");
    event(*state, "{'type':'file_change'," CHANGE("late.c") "}");
    type(*state, "\t\t=");
    assert_contains(screen(*state), "not the proposal · 1 file changed this turn");
    assert_null(strstr(screen(*state), "early.c"));
    type(*state, "=");
    assert_contains(screen(*state), "• early.c");
    type(*state, "=");
    assert_contains(screen(*state), "proposed · 2 files");
}

/* Each changed line has a text of its own, so the screens themselves tell which have been shown. */
static void the_unseen_count_is_true_in_every_layout(void **state)
{
    struct bench *bench = *state;
    static const char *const moves[] = {PAGE_DOWN, PAGE_UP, "]", "[", "+", "|", "\033[F", "\033[B", "}"};
    bool shown[2][1001] = {0};
    announce(bench, "A", "old", 1001);
    announce(bench, "B", "new", 1001);
    event(bench, "{'type':'approval_request','request':1,'hash':'h1','effects':[{'kind':'write'," CHANGE("a.c") "}]}");
    uint64_t seed = 5;
    for (int step = 0; step < 150; step++) {
        const char *text = screen(bench);
        size_t unseen = 0;
        for (size_t side = 0; side < 2; side++) {
            for (const char *at = text; (at = strstr(at, side ? "+new " : "-old ")); at++)
                shown[side][strtol(at + 5, NULL, 10)] = true;
            for (size_t i = 0; i < 1001; i++)
                unseen += !shown[side][i];
        }
        assert_int_equal(diff_view_unseen(&bench->ui), unseen);
        if (step > 1 && step % 4 == 0)
            resize(bench, 60 + seeded_below(&seed, 160), 24 + seeded_below(&seed, 30));
        else
            type(bench, step < 2 ? "\t" : moves[seeded_below(&seed, COUNT_OF(moves))]);
    }
}

static void a_line_taller_than_the_pane_is_unseen_until_read_through(void **state)
{
    AUTO_BUF struct buf after = {0};
    buf_format(&after, "one\ntwo\n%03000d\n", 1);
    ask_to_edit(*state, buf_view(&after));
    type(*state, "\t\t\033[F");
    assert_contains(screen(*state), "1 diff line unseen");
    type(*state, "\033[H");
    for (int i = 0; i < 10; i++)
        type(*state, PAGE_DOWN);
    assert_null(strstr(screen(*state), "unseen"));
}

static void a_huge_diff_is_laid_out_only_where_it_shows(void **state)
{
    struct bench *bench = *state;
    ask_to_edit_two_files(bench, 12500);
    size_t rendered = 0;
    for (size_t i = 0; i < SHEET_CACHE_SLOTS; i++)
        rendered += bench->ui.review.diff.cache[i].piece != 0;
    assert_in_range(rendered, 1, bench->height);
    resize(bench, 120, 40);
    type(bench, "\t\t+\033[F");
    assert_contains(screen(bench), "│ 12500 +new 12499");
    assert_contains(screen(bench), "12500 -old 12499");
}

static void nothing_is_approved_while_the_diff_has_the_whole_screen(void **state)
{
    ask_to_edit(*state, VIEW("one\n2\n"));
    type(*state, "\t\t+");
    assert_contains(screen(*state), "Esc to answer");
    type_later(*state, "y\r\177+\033");
    assert_string_equal(ops(*state), "");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(1));
}

static void a_request_ends_with_the_models_words(void **state)
{
    ask_to_run(*state, 1, "ls");
    const char *at = strstr(screen(*state), "╭ Approvals");
    static const char *const order[] = {"│ ls", "Sandbox  no network", "Rule     mode ask", "Grant    this command",
                                        "The model says: To test"};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_non_null(at = strstr(at, order[i]));
}

/* The report of the left button going down ('M') or up ('m') on that text, `above` rows higher. */
static char *pointing(struct bench *bench, const char *label, char edge, size_t above)
{
    const char *text = screen(bench);
    const char *found = strstr(text, label);
    assert_non_null(found);
    size_t row = 1;
    size_t column = 1;
    for (; text < found; text++) {
        row += *text == '\n';
        column = *text == '\n' ? 1 : column + ((*text & 0xc0) != 0x80);
    }
    return string_format("\033[<0;%zu;%zu%c", column, row - above, edge);
}

static void mouse(struct bench *bench, const char *label, const char *edges)
{
    for (; *edges; edges++) {
        AUTO_FREE char *report = pointing(bench, label, *edges, 0);
        type_later(bench, report);
    }
}

static void each_button_gives_its_answer(void **state)
{
    static const char *const cases[][3] = {{"[y approve]", "", "'once'}"},
                                           {"[a grant]", "", "'grant'}"},
                                           {"[n reject]", "", "'reject'}"},
                                           {"[n why", "use make\r", "'reject','note':'use make'}"}};
    for (int i = 0; i < (int)COUNT_OF(cases); i++) {
        ask_to_run(*state, i + 1, "ls");
        mouse(*state, cases[i][0], "Mm");
        type(*state, cases[i][1]);
        assert_contains(ops(*state), cases[i][2]);
        event(*state, "{'type':'approval','request':%d,'answer':'once'}", i + 1);
    }
}

static void a_stray_click_approves_nothing(void **state)
{
    struct bench *bench = *state;
    ask_to_run(bench, 1, "ls");
    AUTO_FREE char *down = pointing(bench, "[y approve]", 'M', 0);
    AUTO_FREE char *up = pointing(bench, "[y approve]", 'm', 0);
    type(bench, down);
    type_later(bench, up);
    type_later(bench, up);
    mouse(bench, "[a grant]", "M");
    type(bench, up);
    type(bench, down);
    mouse(bench, "[a grant]", "m");
    AUTO_FREE char *interrupted = string_format("%s \177%s", down, up);
    AUTO_FREE char *pasted = string_format(PASTE("%s%s") "%s%s\025", down, up, down, up);
    type_later(bench, interrupted);
    type_later(bench, pasted);
    assert_string_equal(ops(bench), "");

    type_later(bench, down);
    event(bench, "{'type':'approval','request':1,'answer':'cancelled'}");
    ask_to_run(bench, 2, "rm");
    type_later(bench, up);
    assert_string_equal(ops(bench), "");
    type(bench, down);
    type(bench, up);
    assert_string_equal(ops(bench), APPROVED(2));
}

static void a_button_that_moves_under_a_double_click_is_not_clicked(void **state)
{
    ask_to_run(*state, 1, "ls");
    AUTO_FREE char *down = pointing(*state, "[y approve]", 'M', 1);
    AUTO_FREE char *up = pointing(*state, "[y approve]", 'm', 1);
    AUTO_FREE char *twice = string_format("%s%s%s%s", down, up, down, up);
    type_later(*state, twice);
    assert_string_equal(ops(*state), "");
    type_later(*state, twice);
    assert_string_equal(ops(*state), APPROVED(1));
}

static void a_read_only_watcher_has_no_buttons(void **state)
{
    struct bench *bench = *state;
    ask_to_run(bench, 1, "ls");
    AUTO_FREE char *down = pointing(bench, "[y approve]", 'M', 0);
    AUTO_FREE char *up = pointing(bench, "[y approve]", 'm', 0);
    json_set_string(bench->ui.hello, "watch", "read");
    type_later(bench, down);
    type(bench, up);
    assert_string_equal(ops(bench), "");
    assert_null(strstr(screen(bench), "[y approve]"));
}

static void a_click_cannot_approve_hidden_lines(void **state)
{
    ask_to_run_something_long(*state);
    mouse(*state, "[y approve]", "Mm");
    mouse(*state, "[a grant]", "Mm");
    assert_string_equal(ops(*state), "");
    mouse(*state, "[n reject]", "Mm");
    assert_contains(ops(*state), "'reject'");
}

static void each_answer_names_its_request(void **state)
{
    static const char *const cases[][2] = {
        {"y\r", "'hash':'h1','answer':'once'}"},
        {"a\r", "'hash':'h2','answer':'grant'}"},
        {"n use make\r", "'hash':'h3','answer':'reject','note':'use make'}"},
        {"a small thing\r", "{'type':'prompt','text':'a small thing'}"},
    };
    for (int i = 0; i < (int)COUNT_OF(cases); i++) {
        ask_to_run(*state, i + 1, "ls");
        type_later(*state, cases[i][0]);
        assert_contains(ops(*state), cases[i][1]);
        event(*state, "{'type':'approval','request':%d,'answer':'once'}", i + 1);
    }
}

static void an_answer_begun_too_soon_does_not_count(void **state)
{
    struct bench *bench = *state;
    ask_to_run(bench, 1, "ls");
    bench->now += REVIEW_DELAY_MS - 1;
    type(bench, "y");
    type_later(bench, "\r");
    type_later(bench, "\r");
    assert_string_equal(ops(bench), "");
    assert_contains(screen(bench), "› y");
    type(bench, "y\r");
    assert_string_equal(ops(bench), APPROVED(1));
}

static void only_typing_answers(void **state)
{
    static const char *const attempts[] = {
        "\r", " ", " \r", PASTE("y") "\r", PASTE("y\r"), PASTE("") "y\r", "y\025\031\r", "\t" PASTE("y") "\r",
    };
    ask_to_run(*state, 1, "ls");
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        type_later(*state, attempts[i]);
        assert_string_equal(ops(*state), "");
        type(*state, "\177\177");
    }
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(1));
}

static void the_input_stays_while_a_request_is_answered(void **state)
{
    type(*state, "half a thought");
    ask_to_run(*state, 1, "ls");
    type_later(*state, "\ty\r");
    assert_string_equal(ops(*state), APPROVED(1));
    event(*state, "{'type':'approval','request':1,'answer':'once'}");
    type(*state, "s\r");
    assert_string_equal(ops(*state), "{'type':'prompt','text':'half a thoughts'}");
}

static void a_long_command_must_be_scrolled_through(void **state)
{
    struct bench *bench = *state;
    ask_to_run_something_long(bench);
    assert_contains(screen(bench), "more lines");
    type_later(bench, "y\ra\r");
    assert_string_equal(ops(bench), "");
    for (int i = 0; i < 100 && !strstr(screen(bench), "touch m"); i++) {
        type(bench, "y\r");
        assert_string_equal(ops(bench), "");
        type(bench, PAGE_DOWN);
    }
    type(bench, "y\r");
    assert_string_equal(ops(bench), APPROVED(1));
}

static void rows_that_were_never_drawn_are_not_seen(void **state)
{
    struct bench *bench = *state;
    ask_to_run_something_long(bench);
    for (int i = 0; i < 100; i++)
        ui_press(&bench->ui, &(struct press){.code = PRESS_PAGE_DOWN}, bench->now);
    assert_contains(screen(bench), "touch m");
    type_later(bench, "y\r");
    assert_string_equal(ops(bench), "");
    type(bench, "n\r");
    assert_contains(ops(bench), "'reject'");
}

static void a_second_request_gets_its_own_pause(void **state)
{
    ask_to_run(*state, 1, "first");
    ask_to_run(*state, 2, "second");
    assert_contains(screen(*state), "1 of 2");
    type_later(*state, "y\ry\r");
    assert_string_equal(ops(*state), APPROVED(1));
    event(*state, "{'type':'approval','request':1,'answer':'once'}");
    type(*state, "y\ry\r");
    assert_string_equal(ops(*state), "");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(2));
}

static void nothing_is_approved_while_the_screen_is_too_small(void **state)
{
    ask_to_run(*state, 1, "ls");
    resize(*state, 20, 5);
    type_later(*state, "y\r");
    resize(*state, 80, 24);
    type(*state, "y\r");
    assert_string_equal(ops(*state), "");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(1));
}

static void any_resizes_end_in_the_same_screen(void **state)
{
    event(*state, "{'type':'assistant_text','text':'# 表題\\n\\nwide 👩‍👩‍👧 text\\n\\n- a\\n- b'}");
    ask_to_edit(*state, VIEW("one\n日本語\n"));
    type(*state, "a start\nof 二 lines");
    AUTO_FREE char *before = string_copy(screen(*state));
    uint64_t seed = 7;
    for (int i = 0; i < 300; i++)
        resize(*state, 1 + seeded_below(&seed, 140), 1 + seeded_below(&seed, 45));
    resize(*state, 1, 1);
    assert_string_equal(resize(*state, 80, 24), before);
}

static void the_view_stays_put_while_text_streams(void **state)
{
    for (int i = 0; i < 5000; i++)
        event(*state, "{'type':'notice','message':'number %d'}", i);
    screen(*state);
    type(*state, PAGE_UP);
    AUTO_FREE char *before = string_copy(screen(*state));
    event(*state, "{'type':'assistant_text','text':'newest'}");
    assert_string_equal(screen(*state), before);
    assert_int_equal(((struct bench *)*state)->ui.scene.story.entries[0].rows.count, 0);
    type(*state, PAGE_DOWN PAGE_DOWN);
    assert_contains(screen(*state), "newest");
}

static void outside_text_is_made_visible(void **state)
{
    event(*state, "{'type':'assistant_text','text':'a\\u001b[2Jb'}");
    ask_to_run(*state, 1, "ls\\r\\u202erm\\u200b");
    assert_contains(screen(*state), "a\\x1b[2Jb");
    assert_contains(screen(*state), "\\u{202e}rm\\u{200b}");
    assert_null(strpbrk(screen(*state), "\033\r"));
}

/* Unicode joins U+0D4E to whatever follows it, and a terminal may then be shown only the first of the two. */
static void no_character_swallows_a_commands_punctuation(void **state)
{
    struct bench *bench = *state;
    ask_to_run(bench, 1, "echo \\u0d4e&rm");
    size_t found = 0;
    for (size_t i = 0; i < bench->width * bench->height; i++)
        found += string_equal(bench->grid.cells[i].text, "&");
    assert_int_equal(found, 2); /* in Conversation and in Approvals */
}

static void a_paste_is_one_input_and_a_long_one_folds(void **state)
{
    type(*state, PASTE("one\rtwo\rthree\r"));
    assert_string_equal(ops(*state), "");
    type(*state, "\r");
    assert_string_equal(ops(*state), "{'type':'prompt','text':'one\\ntwo\\nthree\\n'}");
    AUTO_FREE char *large = string_format(PASTE("%*s"), (int)MIB(1), "end");
    type(*state, large);
    assert_contains(screen(*state), "1024 KiB]");
    AUTO_FREE char *huge = string_format(PASTE("%*s"), (int)MIB(5), "end");
    type(*state, huge);
    assert_contains(screen(*state), "at most 4 MiB");
}

static void keys_make_their_ops(void **state)
{
    static const char *const cases[][2] = {
        {"\033[Z", "{'type':'mode','mode':'plan'}"},
        {"!ls -l\r", "{'type':'command','command':'ls -l'}"},
        {"a\nb\033\rc\033[13;2ud\r", "{'type':'prompt','text':'a\\nb\\nc\\nd'}"},
        {"\032", "{'type':'suspend'}"},
        {"text\003\003", ""},
        {"\003", "{'type':'quit'}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        type(*state, cases[i][0]);
        assert_string_equal(ops(*state), cases[i][1]);
    }
}

static void an_interrupt_returns_queued_prompts_to_the_input(void **state)
{
    event(*state, "{'type':'turn_start','text':'first'}");
    type(*state, "second\r");
    assert_contains(screen(*state), "1 queued: second");
    type(*state, "\033");
    assert_contains(ops(*state), "{'type':'interrupt'}");
    assert_contains(screen(*state), "› second");
}

static void keys_do_not_depend_on_how_bytes_arrive(void **state)
{
    const struct view bytes = VIEW("é\033[5~" PASTE("p\033q") "\033b");
    for (size_t split = 0; split <= bytes.len; split++) {
        struct keyboard keyboard = {0};
        AUTO_BUF struct buf seen = {0};
        for (int part = 0; part < 2; part++) {
            buf_append(&keyboard.bytes, part ? view_from(bytes, split) : view_slice(bytes, 0, split));
            for (struct press press; keyboard_next(&keyboard, &press, false);)
                buf_format(&seen, "%x/%d/%.*s ", press.code, press.alt, VIEW_ARGS(press.text));
        }
        AUTO_FREE char *expected = string_format("e9/0/ %x/0/ %x/0/p\033q 62/1/ ", PRESS_PAGE_UP, PRESS_PASTE);
        assert_string_equal(buf_string(&seen), expected);
        keyboard_free(&keyboard);
    }
}

static void a_theme_names_its_mistake(void **state)
{
    struct theme theme;
    struct error err;
    assert_ok(theme_parse(&theme, theme_default(), &err), &err);
    assert_int_equal(theme_apply(&theme, STYLE(TONE_DANGER)).colour, 2);
    assert_false(theme_parse(&theme, VIEW("{\"version\":1,\"tones\":{\"good\":\"bold grene\"}}"), &err));
    assert_contains(err.message, "grene");
}

static void the_share_of_the_context_is_shown_only_while_it_is_true(void **state)
{
    static const char *const changes[] = {"{'type':'compaction'}", "{'type':'rewind'}",
                                          "{'type':'settings','model':'m2'}", "{'type':'session'}"};
    struct bench *bench = *state;
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        event(bench, "{'type':'usage','input_tokens':900,'context_window':1000}");
        event(bench, "{'type':'settings','mode':'plan'}");
        assert_contains(screen(bench), "90% context");
        event(bench, "%s", changes[i]);
        assert_null(strstr(screen(bench), "% context"));
    }
}

static void a_resumed_conversation_brings_its_totals_but_not_its_run(void **state)
{
    struct bench *bench = *state;
    event(bench, "{'type':'session','resumed':true,'audit_head':'feedfeed'}");
    event(bench, "{'type':'past','event':{'type':'landing','landed':true,'summary':{'git':'branch old: moved'},"
                 "'head':{'branch':'old'}}}");
    event(bench, "{'type':'past','event':{'type':'usage','input_tokens':900,'context_window':1000,'cost_usd':2,"
                 "'audit_head':'deaddead'}}");
    const char *text = resize(bench, 160, 40);
    assert_contains(text, "shop on main");
    assert_contains(text, "audit feedfeed");
    assert_contains(text, "branch old: moved");
    assert_contains(text, "900 context · 900 tokens · $2.00");
}

static void a_plan_goes_with_the_turn_that_is_rewound(void **state)
{
    struct bench *bench = *state;
    event(bench, "{'type':'plan','steps':[{'text':'Paint the shed','status':'in_progress'}]}");
    assert_contains(screen(bench), "0 of 1 done");
    event(bench, "{'type':'rewind'}");
    assert_null(strstr(screen(bench), "0 of 1 done"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(a_wide_screen_shows_four_panes),
        ON_BENCH(the_share_of_the_context_is_shown_only_while_it_is_true),
        ON_BENCH(a_resumed_conversation_brings_its_totals_but_not_its_run),
        ON_BENCH(a_plan_goes_with_the_turn_that_is_rewound),
        ON_BENCH(a_small_screen_shows_a_request_with_its_diff),
        ON_BENCH(unseen_diff_lines_are_counted_until_shown),
        ON_BENCH(a_large_landing_is_summed_up_and_leaves_the_room_to_its_diff),
        ON_BENCH(a_landing_of_one_file_is_named_once),
        ON_BENCH(an_answer_takes_the_place_of_its_proposal),
        ON_BENCH(a_squeezed_boundaries_pane_keeps_the_bad_news),
        ON_BENCH(a_gap_shows_only_in_the_setting_that_has_it),
        ON_BENCH(the_help_has_the_keys_of_every_pane),
        ON_BENCH(the_status_line_says_who_is_waited_for),
        ON_BENCH(keys_move_by_hunk_and_by_file),
        ON_BENCH(the_scope_is_the_proposal_the_turn_or_the_conversation),
        ON_BENCH(the_unseen_count_is_true_in_every_layout),
        ON_BENCH(a_line_taller_than_the_pane_is_unseen_until_read_through),
        ON_BENCH(a_huge_diff_is_laid_out_only_where_it_shows),
        ON_BENCH(nothing_is_approved_while_the_diff_has_the_whole_screen),
        ON_BENCH(a_request_ends_with_the_models_words),
        ON_BENCH(each_button_gives_its_answer),
        ON_BENCH(a_stray_click_approves_nothing),
        ON_BENCH(a_button_that_moves_under_a_double_click_is_not_clicked),
        ON_BENCH(a_click_cannot_approve_hidden_lines),
        ON_BENCH(a_read_only_watcher_has_no_buttons),
        ON_BENCH(each_answer_names_its_request),
        ON_BENCH(an_answer_begun_too_soon_does_not_count),
        ON_BENCH(only_typing_answers),
        ON_BENCH(the_input_stays_while_a_request_is_answered),
        ON_BENCH(a_long_command_must_be_scrolled_through),
        ON_BENCH(rows_that_were_never_drawn_are_not_seen),
        ON_BENCH(a_second_request_gets_its_own_pause),
        ON_BENCH(nothing_is_approved_while_the_screen_is_too_small),
        ON_BENCH(any_resizes_end_in_the_same_screen),
        ON_BENCH(the_view_stays_put_while_text_streams),
        ON_BENCH(outside_text_is_made_visible),
        ON_BENCH(no_character_swallows_a_commands_punctuation),
        ON_BENCH(a_paste_is_one_input_and_a_long_one_folds),
        ON_BENCH(keys_make_their_ops),
        ON_BENCH(an_interrupt_returns_queued_prompts_to_the_input),
        cmocka_unit_test(keys_do_not_depend_on_how_bytes_arrive),
        cmocka_unit_test(a_theme_names_its_mistake),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
