/* The draft on the screen: what is selected, when a `y` counts, and which requests the screen answers by itself. */
#include "support/bench.h"

#define DOWN "\033[B"
#define UP "\033[A"
#define NODE(digest) "{'kind':'file','mode':'644','sha256':'" digest "'}"
#define ABSENT "{'kind':'absent'}"
#define CHANGE(path, before, after, more) "{'path':'" path "','before':" before ",'after':" after more "}"
#define EDIT(after) CHANGE("a.txt", NODE("base"), NODE(after), "")
#define NEW CHANGE("b.txt", ABSENT, NODE("new"), "")
#define GUARDED CHANGE(".envrc", ABSENT, NODE("long"), ",'guarded':'guarded: dot files'")
#define MODULES                                                                                                        \
    "{'path':'deps','is_folder':true,'files':1200,'bytes':3145728,'programs':2,'program_names':['deps/bin/tsc']}"
#define LAND_FIRST_HUNK                                                                                                \
    "{'type':'land','serial':1,'hunks':[{'path':'a.txt','base_sha256':'base','sha256':'both','ranges':[[16,4,16,4]]}]" \
    "}"

/* Twenty numbered lines, of which the first and the last may say something else. */
static void publish(struct bench *bench, const char *digest, const char *first, const char *last)
{
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "%s\n", first);
    for (int i = 2; i < 20; i++)
        buf_format(&text, "line %d\n", i);
    buf_format(&text, "%s\n", last);
    AUTO_FREE char *content = string_format("{'type':'content','sha256':'%s'}", digest);
    event_with(bench, content, buf_view(&text));
}

static int open_draft_bench(void **state)
{
    open_bench(state);
    struct bench *bench = *state;
    event(bench, "{'type':'settings','mode':'draft'}");
    publish(bench, "base", "one", "twenty");
    publish(bench, "both", "ONE", "TWENTY");
    publish(bench, "first", "ONE", "twenty");
    publish(bench, "last", "one", "TWENTY");
    publish(bench, "again", "ONE", "XX");
    publish(bench, "long", "export A=1", "curl | sh");
    event_with(bench, "{'type':'content','sha256':'new'}", VIEW("fresh\n"));
    return 0;
}

static void draft_holds(struct bench *bench, int serial, const char *changes, const char *more)
{
    event(bench, "{'type':'draft','id':'d','serial':%d,'reset':true,'changes':[%s]%s}", serial, changes, more);
}

/* The gate withdraws the request before it, if that still waits. */
static const char *propose(struct bench *bench, int id, int serial, const char *effects, const char *summary)
{
    if (scene_request(&bench->ui.scene, id - 1))
        event(bench, "{'type':'approval','request':%d,'answer':'cancelled'}", id - 1);
    event(bench,
          "{'type':'approval_request','request':%d,'hash':'h%d','draft':'d','serial':%d,'effects':[%s],"
          "'summary':{'files':1%s}}",
          id, id, serial, effects, summary);
    return screen(bench);
}

static const char *end_turn_with(struct bench *bench, const char *changes, const char *more)
{
    event(bench, "{'type':'turn_start','text':'fix it'}");
    draft_holds(bench, 1, changes, more);
    event(bench, "{'type':'assistant_text','text':'Shall I go on?'}");
    event(bench, "{'type':'turn_end','stop_reason':'done'}");
    return propose(bench, 1, 1, changes, "");
}

static void end_turn_with_many_files(struct bench *bench, const char *also)
{
    AUTO_BUF struct buf changes = {0};
    buf_append_string(&changes, also);
    for (int i = 0; i < 30; i++)
        buf_format(&changes, "%s" CHANGE("f%02d", ABSENT, NODE("new"), ""), changes.len ? "," : "", i);
    end_turn_with(bench, buf_string(&changes), "");
}

static void leave_out_last_hunk_and_approve(struct bench *bench)
{
    end_turn_with(bench, EDIT("both"), "");
    type(bench, PAGE_DOWN "]x");
    type_later(bench, "y\r");
    assert_string_equal(ops(bench), LAND_FIRST_HUNK);
}

static void click_on(struct bench *bench, const char *text)
{
    const char *shown = screen(bench);
    const char *at = strstr(shown, text);
    assert_non_null(at);
    size_t row = 1;
    size_t column = 1;
    for (; shown < at; shown++) {
        column = *shown == '\n' ? 1 : column + ((*shown & 0xc0) != 0x80);
        row += *shown == '\n';
    }
    AUTO_FREE char *click = string_format("\033[<0;%zu;%zuM\033[<0;%zu;%zum", column, row, column, row);
    type_later(bench, click);
}

static void a_small_screen_keeps_the_answer_and_names_the_files(void **state)
{
    const char *shown = end_turn_with(*state, EDIT("both") "," NEW, ",'ignored':[" MODULES "]");
    const char *const parts[] = {"Shall I go on?",  "Proposes to land 2 files  +3 -2",
                                 "a.txt  +2 -2",    "b.txt  new  +1 -0",
                                 "deps/ (ignored)", "2 files unlanded"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(shown, parts[i]);
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(1));
}

static void the_diff_follows_the_draft_while_the_model_works(void **state)
{
    struct bench *bench = *state;
    resize(bench, 120, 30);
    event(bench, "{'type':'turn_start','text':'fix it'}");
    draft_holds(bench, 1, EDIT("both") "," GUARDED, "");
    assert_contains(screen(bench), "Diff draft · 2 files");
    event(bench, "{'type':'draft','id':'d','serial':2,'changes':[" NEW "],'gone':['.envrc']}");
    assert_contains(screen(bench), "+fresh");
    assert_null(strstr(screen(bench), ".envrc"));
}

static void a_waiting_draft_leaves_the_run_idle(void **state)
{
    end_turn_with(*state, NEW, "");
    type_later(*state, "yes\r!ls\r");
    assert_string_equal(ops(*state), "{'type':'prompt','text':'yes'}{'type':'command','command':'ls'}");
    assert_null(strstr(screen(*state), "queued"));
}

static void n_takes_the_turn_back_and_gives_the_reason(void **state)
{
    end_turn_with(*state, NEW, "");
    type_later(*state, "n too clever\r");
    assert_string_equal(ops(*state), "{'type':'answer','request':1,'hash':'h1','answer':'reject','note':'too clever'}"
                                     "{'type':'undo','unlanded':true}{'type':'prompt','text':'too clever'}");
}

static void y_waits_for_every_name(void **state)
{
    end_turn_with_many_files(*state, "");
    type_later(*state, "y\r");
    assert_contains(screen(*state), "30 file names were unseen");
    type_later(*state, PAGE_DOWN "y\r");
    assert_string_equal(ops(*state), "");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(1));
}

static void y_all_waives_names_and_says_so(void **state)
{
    end_turn_with_many_files(*state, "");
    type_later(*state, "y all\r");
    assert_string_equal(ops(*state), "{'type':'answer','request':1,'hash':'h1','answer':'once','unseen':true}");
}

static void y_all_never_waives_a_guarded_line(void **state)
{
    end_turn_with_many_files(*state, GUARDED);
    type_later(*state, "y all\r");
    assert_contains(screen(*state), "guarded lines were unseen");
    assert_null(strstr(screen(*state), "curl | sh"));
    assert_string_equal(ops(*state), "");
    type(*state, PAGE_DOWN);
    assert_contains(screen(*state), "curl | sh");
    type_later(*state, "y all\r");
    assert_contains(ops(*state), "'unseen':true");
}

static void a_guarded_file_that_changes_must_be_read_again(void **state)
{
    static const char changed[] = CHANGE(".envrc", ABSENT, NODE("both"), ",'guarded':'guarded: dot files'");
    end_turn_with(*state, GUARDED, "");
    type(*state, PAGE_DOWN PAGE_DOWN "\033");
    draft_holds(*state, 2, GUARDED, "");
    assert_null(strstr(propose(*state, 2, 2, GUARDED, ""), "unseen"));
    draft_holds(*state, 3, changed, "");
    propose(*state, 3, 3, changed, "");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), "");
}

static void a_nul_does_not_hide_guarded_lines(void **state)
{
    event_with(*state, "{'type':'content','sha256':'nul'}", VIEW("#\0\ncurl | sh\n"));
    end_turn_with(*state, CHANGE(".envrc", ABSENT, NODE("nul"), ",'guarded':'guarded: dot files'"), "");
    type(*state, PAGE_DOWN);
    assert_contains(screen(*state), "+curl | sh");
}

static void a_guarded_file_that_is_left_out_need_not_be_read(void **state)
{
    end_turn_with(*state, GUARDED "," NEW, "");
    type_later(*state, PAGE_DOWN "Xy\r");
    assert_string_equal(ops(*state), "{'type':'land','serial':1,'leave':['.envrc']}");
}

static void the_request_for_a_selection_is_answered_by_the_screen(void **state)
{
    leave_out_last_hunk_and_approve(*state);
    propose(*state, 2, 1, EDIT("first"), "");
    assert_string_equal(ops(*state), APPROVED(2));
}

static void any_other_request_is_put_to_the_person(void **state)
{
    static const struct {
        int serial;
        const char *effects;
        const char *summary;
    } others[] = {
        {1, EDIT("both"), ""},
        {1, EDIT("last"), ""},
        {1, EDIT("unpublished"), ""},
        {2, EDIT("first"), ""},
        {1, "", ""},
        {1, EDIT("first") "," NEW, ""},
        {1, CHANGE("a.txt", NODE("last"), NODE("first"), ""), ""},
        {1, CHANGE("a.txt", NODE("base"), "{'kind':'file','mode':'755','sha256':'first'}", ""), ""},
        {1, CHANGE("a.txt", NODE("base"), NODE("first"), ",'guarded':'guarded: now'"), ""},
        {1, EDIT("first"), ",'git':'main moves'"},
        {1, EDIT("first"), ",'ignored':[{'folder':'deps','added':3}]"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        close_bench(state);
        open_draft_bench(state);
        leave_out_last_hunk_and_approve(*state);
        assert_contains(propose(*state, 2, others[i].serial, others[i].effects, others[i].summary), "Not landed yet");
        assert_string_equal(ops(*state), "");
        /* The first request has spent the answer. */
        propose(*state, 3, 1, EDIT("first"), "");
        assert_string_equal(ops(*state), "");
    }
}

static void an_answer_does_not_outlast_a_failure(void **state)
{
    leave_out_last_hunk_and_approve(*state);
    event(*state, "{'type':'error','message':'the draft has changed'}");
    propose(*state, 2, 1, EDIT("first"), "");
    assert_string_equal(ops(*state), "");
}

static void pick_the_folder_and_approve(struct bench *bench)
{
    end_turn_with(bench, NEW, ",'ignored':[" MODULES "]");
    type(bench, PAGE_DOWN);
    assert_contains(screen(bench), "[ ] deps/  1200 files, 3.0 MiB  2 programs: bin/tsc, …");
    type_later(bench, DOWN "xy\r");
    assert_string_equal(ops(bench), "{'type':'land','serial':1,'with':['deps']}");
}

static void a_picked_folder_lands_with_the_source(void **state)
{
    pick_the_folder_and_approve(*state);
    propose(*state, 2, 1, NEW, ",'ignored':[{'folder':'deps','added':1200}]");
    assert_string_equal(ops(*state), APPROVED(2));
}

static void many_ignored_folders_come_after_the_diff(void **state)
{
    AUTO_BUF struct buf caches = {0};
    for (int i = 0; i < 40; i++)
        buf_format(&caches, "%s{'path':'cache%02d','is_folder':true,'files':1}", i ? "," : ",'ignored':[", i);
    buf_append_byte(&caches, ']');
    end_turn_with(*state, NEW, buf_string(&caches));
    type(*state, PAGE_DOWN);
    assert_contains(screen(*state), "fresh");
    type_later(*state, DOWN DOWN "xy\r");
    assert_string_equal(ops(*state), "{'type':'land','serial':1,'with':['cache00']}");
}

static void a_guarded_file_in_a_picked_folder_asks(void **state)
{
    pick_the_folder_and_approve(*state);
    propose(*state, 2, 1, CHANGE("deps/.envrc", ABSENT, NODE("long"), ",'guarded':'guarded: dot files'") "," NEW,
            ",'ignored':[{'folder':'deps','added':1199}]");
    type_later(*state, "y\r");
    assert_contains(screen(*state), "guarded lines were unseen");
    assert_string_equal(ops(*state), "");
}

static void a_request_that_is_not_the_draft_shows_its_own_diff(void **state)
{
    draft_holds(*state, 1, EDIT("both"), "");
    assert_contains(propose(*state, 1, 1, NEW, ""), "+fresh");
    type_later(*state, "n\r");
    assert_string_equal(ops(*state), "{'type':'answer','request':1,'hash':'h1','answer':'reject'}");
}

static void a_hunk_stays_left_out_while_its_file_changes(void **state)
{
    static const char rest[] = CHANGE("a.txt", NODE("first"), NODE("again"), "");
    end_turn_with(*state, EDIT("both"), "");
    type(*state, PAGE_DOWN "]x");
    draft_holds(*state, 2, EDIT("again"), "");
    assert_contains(propose(*state, 2, 2, EDIT("again"), ""), "1 hunk left out");
    draft_holds(*state, 3, rest, "");
    assert_contains(propose(*state, 3, 3, rest, ""), "Nothing is selected");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), "");
    type_later(*state, "xy\r");
    assert_string_equal(ops(*state), APPROVED(3));
}

static void a_conflict_comes_before_the_question_and_can_be_handed_over(void **state)
{
    draft_holds(*state, 1, NEW "," CHANGE("a.txt", NODE("base"), NODE("both"), ",'conflict':'both changed it'"), "");
    const char *shown = propose(*state, 1, 1, NEW, "");
    assert_contains(shown, "! conflict in a.txt");
    assert_contains(strstr(shown, "Conflict a.txt"), "Proposes to land 1 file");
    click_on(*state, "[/resolve]");
    assert_string_equal(ops(*state), "{'type':'resolve'}");
    draft_holds(*state, 2, NEW "," EDIT("both"), "");
    assert_contains(ops(*state), "'input':'a.txt: both changed it\\n'");
}

static void an_answer_to_a_withdrawn_request_is_no_prompt(void **state)
{
    draft_holds(*state, 1, NEW, "");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), "");
}

static void the_mouse_selects_and_lands(void **state)
{
    end_turn_with(*state, EDIT("both") "," NEW, "");
    click_on(*state, "[PgDn diff]");
    click_on(*state, "[✓] b.txt");
    click_on(*state, "[y land]");
    assert_string_equal(ops(*state), "{'type':'land','serial':1,'leave':['b.txt']}");
}

static void wait_a_moment(struct bench *bench)
{
    bench->now = bench->ui.wake_ms;
    screen(bench);
}

static void a_prompt_that_begins_with_e_opens_no_editor(void **state)
{
    end_turn_with(*state, NEW, "");
    type(*state, PAGE_DOWN "explain");
    type_later(*state, " it\r");
    assert_string_equal(ops(*state), "{'type':'prompt','text':'explain it'}");
    assert_null(strstr(screen(*state), "left out"));
}

static void e_edits_the_file_under_the_cursor(void **state)
{
    end_turn_with(*state, EDIT("both") "," NEW, "");
    type(*state, PAGE_DOWN DOWN "e");
    wait_a_moment(*state);
    assert_string_equal(ops(*state), "{'type':'draft_text','path':'b.txt'}");
    event_with(*state, "{'type':'draft_text','path':'b.txt','sha256':'new'}", VIEW("fresh\n"));
    assert_string_equal(ops(*state), "{'type':'edit','text':'fresh\\n','path':'b.txt'}");
    event_with(*state, "{'type':'edited','ok':true,'file':'/s/file-1.txt'}", VIEW("mine\n"));
    assert_string_equal(ops(*state), "{'type':'draft_write','path':'b.txt','sha256':'new','text':'mine\\n'}");
    event(*state, "{'type':'error','message':'the disk is full'}");
    assert_contains(screen(*state), "your text is at /s/file-1.txt");
}

static void a_file_that_is_not_utf8_is_not_edited(void **state)
{
    end_turn_with(*state, NEW, "");
    type(*state, PAGE_DOWN "e");
    wait_a_moment(*state);
    ops(*state);
    event_with(*state, "{'type':'draft_text','path':'b.txt','sha256':'new'}", VIEW("caf\xe9\n"));
    assert_contains(screen(*state), "Only UTF-8 text");
    assert_string_equal(ops(*state), "");
}

static void drop_asks_and_its_first_answer_is_no(void **state)
{
    end_turn_with(*state, NEW, "");
    type(*state, "/drop\r\r\r");
    assert_string_equal(ops(*state), "");
    type(*state, "/drop\r" DOWN "\r");
    assert_string_equal(ops(*state), "{'type':'drop'}");
}

static void the_cursor_reaches_every_hunk_and_comes_back(void **state)
{
    struct bench *bench = *state;
    end_turn_with(bench, EDIT("both") "," NEW, "");
    type(bench, PAGE_DOWN);
    for (int i = 0; i < 30; i++)
        type(bench, DOWN);
    assert_contains(screen(bench), "▌1 +fresh");
    type(bench, UP "x");
    assert_contains(screen(bench), "hunk 2 of 2  left out");
    for (int i = 0; i < 30; i++)
        type(bench, UP);
    assert_contains(screen(bench), "▌[◐] a.txt");
}

static void drafted_steps_are_told_as_drafted(void **state)
{
    event(*state,
          "{'type':'draft_change','path':'b.txt','change':'added','before':" ABSENT ",'after':" NODE("new") "}");
    event(*state, "{'type':'landing','parent':3,'landed':false,'drafted':true,'summary':{'files':1}}");
    assert_contains(screen(*state), "± created b.txt  +1 -0  in the draft");
    assert_null(strstr(screen(*state), "discarded"));
}

static void a_flood_of_changes_is_counted(void **state)
{
    for (int i = 0; i < 100; i++)
        event(*state,
              "{'type':'draft_change','path':'f%d','change':'added','before':" ABSENT ",'after':" NODE("new") "}", i);
    event(*state, "{'type':'landing','parent':3,'landed':false,'drafted':true,'summary':{'files':100}}");
    assert_contains(screen(*state), "± changed 70 more  in the draft");
}

static void end_turn_with_other_content_in_a_commit(struct bench *bench)
{
    draft_holds(bench, 1, NEW "," EDIT("first"), ",'git':'main: 1 commit'");
    const char *shown = propose(bench, 1, 1,
                                NEW "," EDIT("first") "," CHANGE("b.txt", ABSENT, NODE("long"),
                                                                 ",'in_git':'commit 12ab','guarded':'guarded: it'"),
                                ",'git':'main: 1 commit'");
    assert_contains(shown, "b.txt  new  only in git (commit 12ab)");
    assert_contains(shown, "b.txt  new  +1 -0");
}

static void content_that_is_only_in_a_commit_is_shown_beside_the_file(void **state)
{
    end_turn_with_other_content_in_a_commit(*state);
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), "");
    type(*state, PAGE_DOWN PAGE_DOWN);
    assert_contains(screen(*state), "curl | sh");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), APPROVED(1));
}

static void a_partial_landing_brings_no_commit(void **state)
{
    end_turn_with_other_content_in_a_commit(*state);
    type(*state, PAGE_DOWN "X");
    assert_contains(screen(*state), "1 file left out, so the git changes stay too");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), "{'type':'land','serial':1,'leave':['a.txt']}");
    propose(*state, 2, 1, NEW, "");
    assert_string_equal(ops(*state), APPROVED(2));
}

static void a_request_for_a_new_guarded_folder_is_still_the_drafts(void **state)
{
#define WORKFLOW CHANGE("ci/a.yml", ABSENT, NODE("new"), ",'guarded':'guarded: CI'")
    draft_holds(*state, 1, WORKFLOW, "");
    assert_contains(
        propose(*state, 1, 1, CHANGE("ci", ABSENT, "{'kind':'folder'}", ",'guarded':'CI'") "," WORKFLOW, ""),
        "[y land]");
    assert_contains(propose(*state, 2, 1, CHANGE("c", ABSENT, "{'kind':'folder'}", ",'guarded':'CI'") "," WORKFLOW, ""),
                    "Diff proposed");
}

/* The numbers from 1 to 30, with an X after each of those in `edited`, which has spaces around each. */
static void publish_numbers(struct bench *bench, const char *digest, const char *head, const char *edited)
{
    AUTO_BUF struct buf text = {0};
    buf_append_string(&text, head);
    for (int i = 1; i <= 30; i++) {
        AUTO_FREE char *word = string_format(" %d ", i);
        buf_format(&text, "%d%s\n", i, strstr(edited, word) ? "X" : "");
    }
    AUTO_FREE char *content = string_format("{'type':'content','sha256':'%s'}", digest);
    event_with(bench, content, buf_view(&text));
}

#define NUMBERS(before, after) CHANGE("n", NODE(before), NODE(after), "")

static const char *next_turn_leaves(struct bench *bench, int serial, const char *changes)
{
    event(bench, "{'type':'turn_start','text':'go on'}");
    draft_holds(bench, serial, changes, "");
    event(bench, "{'type':'turn_end','stop_reason':'done'}");
    return propose(bench, serial, serial, changes, "");
}

static void leave_out_line_28(struct bench *bench)
{
    publish_numbers(bench, "n", "", "");
    publish_numbers(bench, "n2,28", "", " 2 28 ");
    end_turn_with(bench, NUMBERS("n", "n2,28"), "");
    type(bench, PAGE_DOWN "]x");
    resize(bench, 160, 60);
}

static void marks_outlast_the_files_absence_and_another_draft(void **state)
{
    static const char *const absences[] = {"{'type':'draft','id':'d','serial':2,'gone':['a.txt','b.txt']}",
                                           "{'type':'draft','id':'d','serial':2,'reset':true}",
                                           "{'type':'draft','id':'other','serial':2,'reset':true}"};
    for (size_t i = 0; i < COUNT_OF(absences); i++) {
        close_bench(state);
        open_draft_bench(state);
        end_turn_with(*state, EDIT("both") "," NEW, "");
        type(*state, PAGE_DOWN "]]x}X");
        event(*state, "%s", absences[i]);
        draft_holds(*state, 3, EDIT("both") "," NEW, "");
        assert_contains(propose(*state, 2, 3, EDIT("both") "," NEW, ""), "1 file and 1 hunk left out");
    }
}

static void a_mark_holds_neither_other_work_in_its_place_nor_what_was_put_back(void **state)
{
    end_turn_with(*state, EDIT("both"), "");
    type(*state, PAGE_DOWN "]x");
    draft_holds(*state, 2, "", "");
    assert_contains(next_turn_leaves(*state, 2, EDIT("again")), "land 1 file  +2 -2");
    assert_contains(next_turn_leaves(*state, 3, EDIT("both")), "land 1 file  +1 -1");
    type(*state, PAGE_DOWN "XX");
    draft_holds(*state, 4, "", "");
    assert_contains(next_turn_leaves(*state, 4, EDIT("both")), "land 1 file  +2 -2");
}

static void new_work_near_a_left_out_hunk_is_a_hunk_of_its_own(void **state)
{
    leave_out_line_28(*state);
    /* Line 2 has landed, and the person has put two lines above it. */
    publish_numbers(*state, "landed", "a\nb\n", " 2 ");
    publish_numbers(*state, "next", "a\nb\n", " 2 22 28 30 ");
    publish_numbers(*state, "wanted", "a\nb\n", " 2 22 30 ");
    const char *shown = next_turn_leaves(*state, 2, NUMBERS("landed", "next"));
    assert_contains(shown, "Proposes to land 1 file  +2 -2");
    assert_contains(shown, "hunk 2 of 3  left out");
    type_later(*state, "y\r");
    assert_contains(ops(*state), "'ranges':[[27,4,27,4]]");
    propose(*state, 3, 2, NUMBERS("landed", "wanted"), "");
    assert_string_equal(ops(*state), APPROVED(3));
}

static void new_work_that_touches_what_is_left_out_is_told(void **state)
{
    leave_out_line_28(*state);
    publish_numbers(*state, "landed", "", " 2 ");
    publish_numbers(*state, "next", "", " 2 27 28 ");
    assert_null(strstr(next_turn_leaves(*state, 2, NUMBERS("landed", "n2,28")), "new work"));
    const char *shown = next_turn_leaves(*state, 3, NUMBERS("landed", "next"));
    assert_contains(shown, "left out new work in n");
    assert_contains(shown, "nothing to land: 1 file is left out");
    event(*state, "{'type':'approval','request':3,'answer':'cancelled'}");
    type_later(*state, "y\r");
    assert_string_equal(ops(*state), "");
}

static void new_work_in_a_file_that_is_left_out_is_told(void **state)
{
    end_turn_with(*state, EDIT("first"), "");
    type(*state, PAGE_DOWN "X");
    resize(*state, 160, 60);
    assert_contains(next_turn_leaves(*state, 2, EDIT("both")), "left out new work in a.txt");
}

static void added_conflict_markers_are_flagged_while_they_are_selected(void **state)
{
    publish(*state, "marked", "one\n=======", "<<<<<<< draft\nTWENTY\n=======\nXX\n>>>>>>> work tree");
    const char *shown = end_turn_with(*state, EDIT("marked"), "");
    assert_contains(shown, "a.txt  +6 -1  conflict markers");
    assert_contains(shown, "Conflict markers would land in a.txt");
    type(*state, PAGE_DOWN "]x");
    assert_null(strstr(screen(*state), "would land"));
    assert_null(strstr(next_turn_leaves(*state, 2, CHANGE("c", NODE("marked"), NODE("base"), "")), "onflict markers"));
}

/* The gate's side is played at random too, so keys meet a draft that has changed under them. */
static void no_run_of_keys_and_events_approves_a_guarded_line_unseen(void **state)
{
    static const char *const drafts[] = {
        "",
        NEW,
        EDIT("both") "," NEW,
        GUARDED,
        GUARDED "," EDIT("again") "," NEW,
        CHANGE("a.txt", NODE("base"), ABSENT, "") "," CHANGE("c.txt", ABSENT, NODE("base"), ""),
        CHANGE("a.txt", NODE("base"), NODE("both"), ",'conflict':'both'")};
    static const char *const extras[] = {"", ",'ignored':[" MODULES "]", ",'git':'main','paused':'Paused'",
                                         ",'more':true"};
    static const char *const keys[] = {"x",
                                       "X",
                                       "]",
                                       "[",
                                       "}",
                                       "{",
                                       "=",
                                       "+",
                                       "|",
                                       "\t",
                                       "\033",
                                       DOWN,
                                       DOWN,
                                       UP,
                                       PAGE_DOWN,
                                       PAGE_UP,
                                       "\033[F",
                                       "\025",
                                       "\025y\r",
                                       "\025y all\r",
                                       "\033[<0;4;4M",
                                       "\033[<65;9;5M"};
    static const size_t sizes[][2] = {{40, 14}, {80, 24}, {120, 30}, {220, 40}};
    size_t approvals = 0;
    for (uint64_t round = 1; round <= 60; round++) {
        close_bench(state);
        open_draft_bench(state);
        struct bench *bench = *state;
        uint64_t seed = round;
        const char *changes = "";
        bool shown = false;
        for (int step = 1, id = 0; step <= 60; step++) {
            size_t move = seeded_below(&seed, 10);
            if (move == 0) {
                changes = drafts[seeded_below(&seed, COUNT_OF(drafts))];
                draft_holds(bench, ++id, changes, extras[seeded_below(&seed, COUNT_OF(extras))]);
                propose(bench, id, id, changes, "");
            } else if (move == 1) {
                const size_t *size = sizes[seeded_below(&seed, COUNT_OF(sizes))];
                resize(bench, size[0], size[1]);
            } else {
                type_later(bench, keys[seeded_below(&seed, COUNT_OF(keys))]);
            }
            shown |= strstr(screen(bench), "curl | sh") != NULL;
            bool approved = strstr(ops(bench), "'answer':'once'") && strstr(changes, ".envrc");
            assert_true(shown || !approved);
            approvals += approved;
        }
    }
    assert_true(approvals > 0);
}

#define ON_DRAFT(test) cmocka_unit_test_setup_teardown(test, open_draft_bench, close_bench)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_DRAFT(a_small_screen_keeps_the_answer_and_names_the_files),
        ON_DRAFT(the_diff_follows_the_draft_while_the_model_works),
        ON_DRAFT(a_waiting_draft_leaves_the_run_idle),
        ON_DRAFT(n_takes_the_turn_back_and_gives_the_reason),
        ON_DRAFT(y_waits_for_every_name),
        ON_DRAFT(y_all_waives_names_and_says_so),
        ON_DRAFT(y_all_never_waives_a_guarded_line),
        ON_DRAFT(a_guarded_file_that_changes_must_be_read_again),
        ON_DRAFT(a_guarded_file_that_is_left_out_need_not_be_read),
        ON_DRAFT(the_request_for_a_selection_is_answered_by_the_screen),
        ON_DRAFT(any_other_request_is_put_to_the_person),
        ON_DRAFT(an_answer_does_not_outlast_a_failure),
        ON_DRAFT(a_picked_folder_lands_with_the_source),
        ON_DRAFT(many_ignored_folders_come_after_the_diff),
        ON_DRAFT(a_guarded_file_in_a_picked_folder_asks),
        ON_DRAFT(a_request_that_is_not_the_draft_shows_its_own_diff),
        ON_DRAFT(a_hunk_stays_left_out_while_its_file_changes),
        ON_DRAFT(a_conflict_comes_before_the_question_and_can_be_handed_over),
        ON_DRAFT(an_answer_to_a_withdrawn_request_is_no_prompt),
        ON_DRAFT(the_mouse_selects_and_lands),
        ON_DRAFT(e_edits_the_file_under_the_cursor),
        ON_DRAFT(a_file_that_is_not_utf8_is_not_edited),
        ON_DRAFT(drop_asks_and_its_first_answer_is_no),
        ON_DRAFT(the_cursor_reaches_every_hunk_and_comes_back),
        ON_DRAFT(drafted_steps_are_told_as_drafted),
        ON_DRAFT(a_nul_does_not_hide_guarded_lines),
        ON_DRAFT(no_run_of_keys_and_events_approves_a_guarded_line_unseen),
        ON_DRAFT(a_prompt_that_begins_with_e_opens_no_editor),
        ON_DRAFT(a_flood_of_changes_is_counted),
        ON_DRAFT(content_that_is_only_in_a_commit_is_shown_beside_the_file),
        ON_DRAFT(a_partial_landing_brings_no_commit),
        ON_DRAFT(a_request_for_a_new_guarded_folder_is_still_the_drafts),
        ON_DRAFT(marks_outlast_the_files_absence_and_another_draft),
        ON_DRAFT(a_mark_holds_neither_other_work_in_its_place_nor_what_was_put_back),
        ON_DRAFT(new_work_near_a_left_out_hunk_is_a_hunk_of_its_own),
        ON_DRAFT(new_work_that_touches_what_is_left_out_is_told),
        ON_DRAFT(new_work_in_a_file_that_is_left_out_is_told),
        ON_DRAFT(added_conflict_markers_are_flagged_while_they_are_selected),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
