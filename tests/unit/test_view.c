/* Events, folded into a scene and told as a conversation. */
#include "support/rows.h"

#include "ui/view/scene.h"

#include <string.h>

#define AUTO_SCENE CLEANUP(scene_free)

/* Apostrophes stand for quotes. */
static void apply(struct scene *scene, const char *source, const char *body)
{
    AUTO_FREE char *text = string_copy(source);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    AUTO_JSON cJSON *json = NULL;
    struct error err;
    assert_ok(json_parse(&json, view_of(text), &err), &err);
    scene_apply(scene, json, view_of(body));
}

static char *told(struct scene *scene)
{
    struct buf text = {0};
    for (size_t i = 0; i < scene->story.count; i++)
        lines_write(&text, entry_rows(&scene->story.entries[i], 60, false));
    return buf_take(&text);
}

#define assert_told(scene, expected)                                                                                   \
    do {                                                                                                               \
        AUTO_FREE char *told_ = told(scene);                                                                           \
        assert_string_equal(told_, expected);                                                                          \
    } while (0)

static void a_rejected_command_is_never_said_to_have_run(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'approval_request','request':1,'call':1,'effects':[{'kind':'execute','command':'ls'}]}", "");
    apply(&scene, "{'type':'approval','request':1,'answer':'reject','note':'later'}", "");
    apply(&scene, "{'type':'tool_result','call':1,'ok':false,'text':'rejected'}", "");
    assert_told(&scene, "? proposes to run ls\n✗ rejected: run ls\n  later\n");
    assert_false(scene_busy(&scene));
}

static void a_command_is_running_until_it_has_ended(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'exec_start','action':2,'command':'make'}", "");
    apply(&scene, "{'type':'exec_output','action':2}", "built\n");
    assert_told(&scene, "$ running make\n  │ built\n");
    assert_true(scene_busy(&scene));
    apply(&scene, "{'type':'exec_end','action':2,'outcome':'exited','exit_code':2,'duration_ms':1200}", "");
    assert_told(&scene, "$ ran make\n  │ built\n  ╰ exit 2 · 1.2 s · in the sandbox\n");
}

static void an_action_gets_one_receipt(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    static const char *const allowed[][2] = {{"read_file", "'kind':'read','path':'a'"},
                                             {"edit_file", "'kind':'read','path':'b'"},
                                             {"edit_file", "'kind':'write','path':'b','after':{}"},
                                             {"shell", "'kind':'execute','command':'make'"}};
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        AUTO_FREE char *decision =
            string_format("{'type':'decision','verdict':'allow','call':1,'tool':'%s','effects':[{%s}]}", allowed[i][0],
                          allowed[i][1]);
        apply(&scene, decision, "");
    }
    apply(&scene, "{'type':'exec_start','action':2,'command':'make'}", "");
    assert_told(&scene, "· allowed to read a\n$ running make\n");
}

static void the_lines_of_a_command_are_joined_by_a_sign(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'approval_request','effects':[{'kind':'execute','command':'cd a\\nmake\\r'}]}", "");
    apply(&scene, "{'type':'exec_start','action':2,'command':'cd a\\nmake\\n'}", "");
    assert_told(&scene, "? proposes to run cd a ↵ make\\x0d\n$ running cd a ↵ make\n");
}

static void a_command_without_a_sandbox_did_not_run(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'exec_start','action':2,'command':'make'}", "");
    apply(&scene, "{'type':'exec_end','action':2,'outcome':'not_run','message':'no bwrap'}", "");
    assert_told(&scene, "$ did not run make\n  ╰ no bwrap\n");
}

static void a_retry_voids_only_the_last_reply(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'assistant_text','text':'kept'}", "");
    apply(&scene, "{'type':'decision','verdict':'allow','effects':[{'kind':'model'}]}", "");
    apply(&scene, "{'type':'assistant_text','text':'void'}", "");
    apply(&scene, "{'type':'notice','level':'warning','message':'again','retry':true}", "");
    assert_told(&scene, "  kept\n\n! warning: again\n");
}

static void an_answer_looks_the_same_however_it_streamed(void **state)
{
    const struct view answer = VIEW("# Title\n\nOne *two*\n\n```\ncode\n\nmore\n```\n\n- a\n- b\n\nEnd");
    AUTO_SCENE struct scene whole = {0};
    AUTO_SCENE struct scene pieces = {0};
    AUTO_JSON cJSON *event = event_new(EVENT_ASSISTANT_TEXT);
    apply(&whole, "{'type':'turn_start','text':'go'}", "");
    apply(&pieces, "{'type':'turn_start','text':'go'}", "");
    for (size_t i = 0; i < answer.len; i++) {
        json_set_view(event, "text", view_slice(answer, i, i + 1));
        scene_apply(&pieces, event, VIEW(""));
        entry_rows(&pieces.story.entries[1], 60, false);
    }
    json_set_view(event, "text", answer);
    scene_apply(&whole, event, VIEW(""));
    AUTO_FREE char *expected = told(&whole);
    assert_contains(expected, "End");
    assert_told(&pieces, expected);
}

static void two_edits_of_a_file_make_one_diff(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'content','sha256':'1'}", "a\n");
    apply(&scene, "{'type':'content','sha256':'2'}", "a\nb\n");
    apply(&scene, "{'type':'file_change','path':'f','before':{'kind':'absent'},'after':{'sha256':'1'}}", "");
    apply(&scene, "{'type':'file_change','path':'f','before':{'sha256':'1'},'after':{'sha256':'2'}}", "");
    assert_int_equal(scene.landed.count, 1);
    assert_int_equal(scene.landed.files[0].diff.added, 2);
    apply(&scene, "{'type':'file_change','path':'f','before':{'sha256':'2'},'after':{'sha256':'missing'}}", "");
    assert_false(scene.landed.files[0].known);
}

static void events_without_their_fields_are_harmless(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    apply(&scene, "{'type':'from_a_later_version'}", "");
    assert_int_equal(scene.story.count, 0);
    for (enum event_kind kind = 0; kind <= EVENT_RESULT; kind++) {
        AUTO_JSON cJSON *event = event_new(kind);
        scene_apply(&scene, event, VIEW(""));
    }
    AUTO_FREE char *text = told(&scene);
    assert_contains(text, "error:");
}

static void the_oldest_output_is_let_go_when_there_is_too_much(void **state)
{
    enum { COMMANDS = 200, LINES = 64, LINE_BYTES = 4000 };
    AUTO_SCENE struct scene scene = {0};
    AUTO_BUF struct buf output = {0};
    for (int i = 0; i < LINES; i++)
        buf_format(&output, "%0*d\n", LINE_BYTES, i);
    for (int i = 0; i < COMMANDS; i++) {
        apply(&scene, "{'type':'exec_start','action':2,'command':'make'}", "");
        apply(&scene, "{'type':'exec_output','action':2}", buf_string(&output));
        apply(&scene, "{'type':'exec_end','action':2,'outcome':'exited','exit_code':0}", "");
    }
    assert_in_range(scene.story.count * output.len, MIB(16), MIB(33));
    assert_int_equal(scene.story.forgotten + scene.story.count, COMMANDS);
}

static void change(struct scene *scene, const char *path, const char *before, const char *after)
{
    AUTO_FREE char *event = string_format("{'type':'file_change','path':'%s','before':{'kind':'file','sha256':'%s'},"
                                          "'after':{'kind':'file','sha256':'%s'}}",
                                          path, before, after);
    apply(scene, event, "");
}

static void a_file_that_is_back_as_it_was_leaves_the_total(void **state)
{
    AUTO_SCENE struct scene scene = {0};
    change(&scene, "a", "1", "2");
    change(&scene, "b", "1", "2");
    change(&scene, "a", "2", "1");
    change(&scene, "b", "2", "3");
    assert_int_equal(scene.landed.count, 1);
    assert_string_equal(json_text(scene.landed.files[0].change, "path"), "b");
    change(&scene, "a", "1", "2");
    change(&scene, "b", "3", "1");
    assert_int_equal(scene.landed.count, 1);
    assert_string_equal(json_text(scene.landed.files[0].change, "path"), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_back_as_it_was_leaves_the_total),
        cmocka_unit_test(a_rejected_command_is_never_said_to_have_run),
        cmocka_unit_test(a_command_is_running_until_it_has_ended),
        cmocka_unit_test(an_action_gets_one_receipt),
        cmocka_unit_test(the_lines_of_a_command_are_joined_by_a_sign),
        cmocka_unit_test(a_command_without_a_sandbox_did_not_run),
        cmocka_unit_test(a_retry_voids_only_the_last_reply),
        cmocka_unit_test(an_answer_looks_the_same_however_it_streamed),
        cmocka_unit_test(two_edits_of_a_file_make_one_diff),
        cmocka_unit_test(the_oldest_output_is_let_go_when_there_is_too_much),
        cmocka_unit_test(events_without_their_fields_are_harmless),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
