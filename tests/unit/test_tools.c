#include "core/base/digest.h"
#include "core/base/utf8.h"
#include "support/check.h"
#include "tools/builtin/registry.h"

#include <stdlib.h>
#include <string.h>

/* A gate with one file, "f", which any path names. */
struct bench {
    struct buf file;
    bool exists;
    bool unreadable;
    size_t gap_at;         /* if set, the file is served as a window and a tail */
    const char *meanwhile; /* what the user saves while a change waits for approval */
    const char *reply;     /* to any other request, with `file` as its body */
    struct buf asked;
    struct map seen;
    struct buf out;
    struct error err;
};

#define BENCH(name, literal) CLEANUP(bench_free) struct bench name = bench_new(VIEW(literal))
#define assert_file(bench, literal) assert_true(view_equal(buf_view(&(bench).file), VIEW(literal)))

static void put(struct bench *bench, struct view content)
{
    buf_truncate(&bench->file, 0);
    buf_append(&bench->file, content);
    bench->exists = true;
}

static struct bench bench_new(struct view content)
{
    struct bench bench = {0};
    put(&bench, content);
    return bench;
}

static void bench_free(struct bench *bench)
{
    buf_free(&bench->file);
    buf_free(&bench->asked);
    buf_free(&bench->out);
    map_free(&bench->seen, free);
}

static bool serve_change(struct bench *bench, cJSON *reply, const cJSON *change, struct view body, struct error *err)
{
    if (bench->meanwhile)
        put(bench, view_of(bench->meanwhile));
    struct digest now = digest_of(buf_view(&bench->file));
    bool removal = json_true(change, "remove");
    if ((!removal || json_get(change, "expect")) && !json_is(change, "expect", bench->exists ? now.hex : "absent"))
        return error_set(err, ERROR_STALE, "f changed");
    assert_int_equal(json_integer(change, "length", -1), body.len);
    put(bench, body);
    bench->exists = !removal;
    json_set_string(json_set(reply, "paths", json_new_array()), NULL, "f");
    return true;
}

static bool serve(void *gate, struct message *reply, const cJSON *request, struct view body, struct error *err)
{
    struct bench *bench = gate;
    json_write(&bench->asked, request);
    assert_ok(json_parse(&reply->json, view_of(bench->reply ? bench->reply : "{\"path\":\"f\"}"), err), err);
    if (json_is(request, "type", "change"))
        return serve_change(bench, reply->json, json_array(request, "changes")->child, body, err);
    if (bench->unreadable || !bench->exists)
        return error_set(err, bench->unreadable ? ERROR_DENIED : ERROR_NOT_FOUND, "cannot read f");
    struct digest digest = digest_of(buf_view(&bench->file));
    if (bench->gap_at)
        json_set_integer(reply->json, "gap_at", (int64_t)bench->gap_at);
    else
        json_set_string(reply->json, "sha256", digest.hex);
    buf_append(&reply->body, buf_view(&bench->file));
    return true;
}

/* `members` is the inside of a JSON object, with ' in place of ". */
static bool call(struct bench *bench, const char *name, const char *members)
{
    AUTO_FREE char *text = string_format("{%s%s}",
                                         strstr(members, "'path'") ? ""
                                         : *members                ? "'path':'f',"
                                                                   : "'path':'f'",
                                         members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    AUTO_JSON cJSON *arguments = NULL;
    assert_ok(json_parse(&arguments, view_of(text), &bench->err), &bench->err);
    const struct tool *const *tool = tool_registry;
    while (!string_equal((*tool)->name, name))
        tool++;
    buf_truncate(&bench->out, 0);
    bool done = (*tool)->run(&bench->out, &(struct tool_context){serve, bench, &bench->seen}, arguments, &bench->err);
    assert_true(utf8_valid(buf_view(&bench->out)));
    assert_int_equal(strlen(buf_string(&bench->out)), bench->out.len);
    return done;
}

static void succeeds(struct bench *bench, const char *name, const char *members)
{
    assert_ok(call(bench, name, members), &bench->err);
}

static void fails(struct bench *bench, const char *name, const char *members, const char *message)
{
    struct digest before = digest_of(buf_view(&bench->file));
    assert_false(call(bench, name, members));
    assert_contains(bench->err.message, message);
    struct digest after = digest_of(buf_view(&bench->file));
    assert_true(bench->meanwhile || digest_equal(&before, &after));
}

static void an_edit_keeps_every_other_byte(void **state)
{
    const struct {
        struct view before;
        const char *edit;
        struct view after;
    } cases[] = {
        {VIEW("a\r\nb\r\nc\r\n"), "'old_text':'a\\nb','new_text':'a\\nx\\ny'", VIEW("a\r\nx\r\ny\r\nc\r\n")},
        {VIEW("a\nb\r\nc\n"), "'old_text':'b','new_text':'x\\ny'", VIEW("a\nx\r\ny\r\nc\n")},
        {VIEW("a\r\nb\nc\r\nd"), "'old_text':'a\\nb\\nc\\nd','new_text':'n\\na\\nb\\nc\\nd'",
         VIEW("n\r\na\r\nb\nc\r\nd")},
        {VIEW("a\nb\n"), "'old_text':'a\\r\\nb','new_text':'x\\r\\ny'", VIEW("x\ny\n")},
        {VIEW("a\r\nb"), "'old_text':'b','new_text':'b\\nc'", VIEW("a\r\nb\r\nc")},
        {VIEW("a\r\nb\r\n"), "'old_text':'\\nb','new_text':''", VIEW("a\r\n")},
        {VIEW("a\rb\n"), "'old_text':'b','new_text':'c'", VIEW("a\rc\n")},
        {VIEW("\xef\xbb\xbfx"), "'old_text':'x','new_text':'y'", VIEW("\xef\xbb\xbfy")},
        {VIEW("caf\xe9 x\n"), "'old_text':'x','new_text':'y'", VIEW("caf\xe9 y\n")},
        {VIEW("\xff\xfex\0\r\0\n\0"), "'old_text':'x','new_text':'y\\n😀'",
         VIEW("\xff\xfey\0\r\0\n\0\x3d\xd8\0\xde\r\0\n\0")},
        {VIEW("\xfe\xff\0x\0y"), "'old_text':'x','new_text':'z'", VIEW("\xfe\xff\0z\0y")},
        {VIEW("a\nb\r\n\nc\r\n\r\nd\n"), "'old_text':'a\\nb\\n\\nc\\n\\nd','new_text':'1\\n2\\nb\\n\\nc\\n\\n3'",
         VIEW("1\n2\nb\r\n\nc\r\n\r\n3\n")},
        {VIEW("x"), "'old_text':'x','new_text':'$$ \\\\1 %s $&'", VIEW("$$ \\1 %s $&")},
        {VIEW("x x\r\nx\n"), "'old_text':'x','new_text':'x\\nx','replace_all':true", VIEW("x\r\nx x\r\nx\r\nx\nx\n")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(bench_free) struct bench bench = bench_new(cases[i].before);
        succeeds(&bench, "edit_file", cases[i].edit);
        if (!view_equal(buf_view(&bench.file), cases[i].after))
            fail_msg("%s gave %s", cases[i].edit, buf_string(&bench.file));
    }
}

static void a_miss_shows_the_nearest_text(void **state)
{
    BENCH(bench, "int other;\nif (ready) {\n\treturn total;\n}\nreturn 0;\n");
    fails(&bench, "edit_file", "'old_text':'if (ready) {\\n    return total;','new_text':''", "nearest");
    assert_string_equal(buf_string(&bench.out), "2\tif (ready) {\n3\t\treturn total;\n");
    fails(&bench, "edit_file", "'old_text':'zzzzzz','new_text':''", "Read the file");
    fails(&bench, "edit_file", "'old_text':'','new_text':'x'", "write_file");
    put(&bench, VIEW("a\rb\r"));
    fails(&bench, "edit_file", "'old_text':'a\\nb','new_text':''", "CR alone");
}

static void an_ambiguous_edit_shows_each_match(void **state)
{
    BENCH(bench, "x = 1\naaa\ny = 1\n");
    fails(&bench, "edit_file", "'old_text':'= 1','new_text':''", "replace_all");
    assert_string_equal(buf_string(&bench.out), "1\tx = 1\n3\ty = 1\n");
    fails(&bench, "edit_file", "'old_text':'aa','new_text':''", "more than once");
}

static void a_legacy_file_is_never_garbled(void **state)
{
    BENCH(bench, "caf\xe9 x\n");
    succeeds(&bench, "read_file", "");
    assert_contains(buf_string(&bench.out), "1\tcaf\ufffd x\n[Bytes that are not UTF-8");
    fails(&bench, "edit_file", "'old_text':'x','new_text':'é'", "not UTF-8");
    fails(&bench, "write_file", "'content':'caf\\ufffd y'", "not UTF-8");
    put(&bench, VIEW("\x89PNG\0\0\0x"));
    fails(&bench, "read_file", "", "binary");
}

static void a_change_by_the_user_is_never_lost(void **state)
{
    BENCH(bench, "a\n");
    succeeds(&bench, "read_file", "");
    put(&bench, VIEW("a\nmine\n"));
    fails(&bench, "edit_file", "'old_text':'a','new_text':'b'", "read it again");
    fails(&bench, "write_file", "'path':'./f','content':'b'", "read it again");
    fails(&bench, "delete_file", "", "changed");
    fails(&bench, "delete_file", "'path':'/project/f'", "changed");
    succeeds(&bench, "read_file", "");
    succeeds(&bench, "edit_file", "'old_text':'a','new_text':'b'");
    succeeds(&bench, "write_file", "'content':'c'");
    bench.meanwhile = "c, mine";
    fails(&bench, "edit_file", "'old_text':'c','new_text':'d'", "changed");
    assert_file(bench, "c, mine");
}

static void only_a_file_read_in_full_is_overwritten(void **state)
{
    BENCH(bench, "\xef\xbb\xbfx\r\ny\r\nz\r\n");
    fails(&bench, "write_file", "'content':''", "not read it");
    succeeds(&bench, "read_file", "'limit':1");
    assert_string_equal(buf_string(&bench.out), "1\tx\n[Lines 1-1 of 3. Continue with offset 2.]\n");
    succeeds(&bench, "read_file", "'offset':3");
    fails(&bench, "write_file", "'content':''", "only part");
    succeeds(&bench, "read_file", "'offset':2");
    succeeds(&bench, "write_file", "'path':'./f','content':'p\\nq\\n'");
    assert_file(bench, "\xef\xbb\xbfp\r\nq\r\n");
    fails(&bench, "read_file", "'offset':3", "has 2 lines");
}

static void a_file_that_may_not_be_read_can_be_created_once(void **state)
{
    BENCH(bench, "");
    bench.exists = false;
    bench.unreadable = true;
    succeeds(&bench, "write_file", "'content':'x'");
    fails(&bench, "write_file", "'content':'y'", "cannot read");
    succeeds(&bench, "delete_file", "");
    assert_false(bench.exists);
}

static void a_long_line_is_cut_on_a_character_and_counts_as_unread(void **state)
{
    BENCH(bench, "start");
    while (bench.file.len < MIB(5))
        buf_append_string(&bench.file, "日本語");
    buf_append_string(&bench.file, "end");
    succeeds(&bench, "read_file", "");
    assert_true(bench.out.len < KIB(5));
    assert_contains(buf_string(&bench.out), "1\tstart日");
    assert_contains(buf_string(&bench.out), "bytes omitted");
    assert_contains(buf_string(&bench.out), "語end\n");
    assert_null(strstr(buf_string(&bench.out), "\ufffd"));
    fails(&bench, "write_file", "'content':''", "only part");
}

static void a_huge_file_shows_head_and_tail_and_cannot_be_changed(void **state)
{
    BENCH(bench, "one\ntwo\nthrlast\n");
    bench.gap_at = strlen("one\ntwo\nthr");
    succeeds(&bench, "read_file", "");
    assert_contains(buf_string(&bench.out), "2\ttwo\n[Part of a file");
    assert_contains(buf_string(&bench.out), "offset 3.]\n[The file ends with:]\nlast\n");
    fails(&bench, "edit_file", "'old_text':'one','new_text':''", "too large");
    fails(&bench, "write_file", "'content':''", "too large");
}

static void a_command_reports_output_status_and_note(void **state)
{
    BENCH(bench, "a\0\xff");
    bench.reply = "{\"outcome\":\"exited\",\"exit_code\":0,\"blocked\":\"no network\"}";
    succeeds(&bench, "shell", "'command':'ls','timeout_s':5");
    assert_string_equal(buf_string(&bench.out), "a\ufffd\ufffd\n[exit code 0]\n[no network]\n");
    assert_string_equal(buf_string(&bench.asked), "{\"type\":\"execute\",\"command\":\"ls\",\"timeout_s\":5}");
    bench.reply = "{\"outcome\":\"exited\",\"exit_code\":2}";
    fails(&bench, "shell", "'command':'ls'", "exit code 2");
    bench.reply = "{\"outcome\":\"timed_out\",\"exit_code\":0}";
    fails(&bench, "shell", "'command':'ls'", "timeout_s");
    assert_contains(buf_string(&bench.out), "a\ufffd");
}

static void a_walk_passes_its_arguments_and_says_when_it_found_nothing(void **state)
{
    BENCH(bench, "f:1:\xff\n");
    succeeds(&bench, "search_text", "'path':'','pattern':'x','glob':'*.c'");
    assert_string_equal(buf_string(&bench.asked), "{\"type\":\"search\",\"glob\":\"*.c\",\"pattern\":\"x\"}");
    assert_string_equal(buf_string(&bench.out), "f:1:\ufffd\n");
    put(&bench, VIEW(""));
    succeeds(&bench, "list_files", "");
    assert_contains(buf_string(&bench.out), "No files found");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_keeps_every_other_byte),
        cmocka_unit_test(a_miss_shows_the_nearest_text),
        cmocka_unit_test(an_ambiguous_edit_shows_each_match),
        cmocka_unit_test(a_legacy_file_is_never_garbled),
        cmocka_unit_test(a_change_by_the_user_is_never_lost),
        cmocka_unit_test(only_a_file_read_in_full_is_overwritten),
        cmocka_unit_test(a_file_that_may_not_be_read_can_be_created_once),
        cmocka_unit_test(a_long_line_is_cut_on_a_character_and_counts_as_unread),
        cmocka_unit_test(a_huge_file_shows_head_and_tail_and_cannot_be_changed),
        cmocka_unit_test(a_command_reports_output_status_and_note),
        cmocka_unit_test(a_walk_passes_its_arguments_and_says_when_it_found_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
