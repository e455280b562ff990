#include "support/check.h"
#include "ui/headless/printer.h"

/* `event` is JSON with apostrophes for quotes. */
static void feed(struct printer *printer, const char *event, struct view body)
{
    AUTO_FREE char *text = string_copy(event);
    for (char *at = text; *at; at++)
        if (*at == '\'')
            *at = '"';
    AUTO_MESSAGE struct message message = {0};
    struct error err;
    assert_ok(json_parse(&message.json, view_of(text), &err), &err);
    buf_append(&message.body, body);
    printer_add(printer, &message);
}

static void a_character_cut_between_pieces_is_joined_and_a_stray_byte_is_not_lost(void **state)
{
    AUTO_PRINTER struct printer printer = {.output = OUTPUT_STREAM_JSON};
    feed(&printer, "{'type':'exec_output','action':1,'stream':'stdout'}", VIEW("\xe6"));
    feed(&printer, "{'type':'exec_output','action':1,'stream':'stderr'}", VIEW("\xe6"));
    feed(&printer, "{'type':'exec_output','action':1,'stream':'stdout'}", VIEW("\x97\xa5"));
    feed(&printer, "{'type':'exec_end','action':1}", VIEW(""));
    assert_view(buf_view(&printer.out),
                "{\"type\":\"exec_output\",\"action\":1,\"stream\":\"stdout\",\"text\":\"日\"}\n"
                "{\"type\":\"exec_output\",\"action\":1,\"stream\":\"stderr\",\"text\":\"\ufffd\"}\n"
                "{\"type\":\"exec_end\",\"action\":1}\n");
}

static void internal_messages_stay_out_of_the_stream(void **state)
{
    AUTO_PRINTER struct printer printer = {.output = OUTPUT_STREAM_JSON};
    feed(&printer, "{'type':'hello'}", VIEW(""));
    feed(&printer, "{'type':'content'}", VIEW("secret"));
    feed(&printer, "{'type':'result','stop_reason':'done'}", VIEW(""));
    printer_finish(&printer);
    assert_view(buf_view(&printer.out), "{\"type\":\"result\",\"stop_reason\":\"done\"}\n");
    assert_int_equal(printer.err.len, 0);
}

static void a_vanished_gate_still_gives_a_failed_result(void **state)
{
    AUTO_PRINTER struct printer printer = {.output = OUTPUT_JSON};
    printer_finish(&printer);
    assert_contains(buf_string(&printer.out), "{\"type\":\"result\",\"ok\":false");
    assert_contains(buf_string(&printer.err), "holdfast: the gate ended without a result");
}

static void a_broken_answer_is_kept_but_not_the_attempt_before_a_retry(void **state)
{
    AUTO_PRINTER struct printer printer = {0};
    feed(&printer, "{'type':'assistant_text','text':'void'}", VIEW(""));
    feed(&printer, "{'type':'notice','level':'info','message':'again','retry':true}", VIEW(""));
    feed(&printer, "{'type':'assistant_text','text':'half\\nholdfast: fake'}", VIEW(""));
    feed(&printer, "{'type':'error','message':'cut'}", VIEW(""));
    feed(&printer, "{'type':'result','stop_reason':'error','output':'','error':{'message':'cut'}}", VIEW(""));
    assert_view(buf_view(&printer.err), "holdfast: again\nholdfast: cut\n> half\n> holdfast: fake\n");
    assert_int_equal(printer.out.len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_character_cut_between_pieces_is_joined_and_a_stray_byte_is_not_lost),
        cmocka_unit_test(internal_messages_stay_out_of_the_stream),
        cmocka_unit_test(a_vanished_gate_still_gives_a_failed_result),
        cmocka_unit_test(a_broken_answer_is_kept_but_not_the_attempt_before_a_retry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
