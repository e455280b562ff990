/* Streams recorded from real servers. Those of llama.cpp (build 9222) are in recordings/. The rest are other people's
 * files and so not in this repository: HOLDFAST_RECORDINGS names their folder, and without it they are left out. */
#include "core/os/file.h"
#include "support/check.h"
#include "support/streams.h"

#include <stdlib.h>
#include <unistd.h>

struct recording {
    const char *name;
    const char *text;
    const char *calls; /* "name arguments" of the only call */
    int64_t input, output, cached;
    const char *opaque; /* a part of it */
    const char *fault;  /* a part of the message */
    size_t text_size;   /* if set, `text` is only the end */
    bool unshown;       /* the opaque part comes with no reasoning to show */
    bool unkept;        /* reasoning is shown, but may not go back */
    enum finish finish;
    int response; /* from 1, in a file that holds several */
};

#define REASONED "responses--openai-reasoning-encrypted-content.1.chunks.txt"
#define WEATHER "weather {\"location\": \"San Francisco\"}"

static const struct recording recordings[] = {
    {"chat--alibaba-tool-call.chunks.txt", .calls = WEATHER, .input = 295, .output = 22},
    {"chat--anthropic-fallback-tool-call.sse", .text = "Reading it.", .calls = "read_file {\"path\": \"a.txt\"}"},
    {"chat--azure-model-router.1.chunks.txt", .text = "Capital of Denmark.", .input = 15, .output = 78},
    {"chat--deepseek-tool-call.chunks.txt", .calls = WEATHER, .input = 339, .output = 83, .cached = 320,
     .opaque = "{\"reasoning_content\":\"The user"},
    {"chat--groq-tool-call.chunks.txt", .calls = "weather {}", .input = 210, .output = 15},
    {"chat--groq-tool-use-failed.sse", .opaque = "{\"reasoning\":\"We", .fault = "Tool call validation failed"},
    {"chat--llamacpp-tool-call.sse", .calls = "shell {\"command\": \"echo hi\"}"},
    {"chat--llamacpp-overflow.400.json", .fault = "does not fit the model's context"},
    {"chat--mistral-incremental-tool-call.chunks.txt", .calls = "webSearchTool {\"query\": \"current Berlin weather\"}",
     .input = 171, .output = 14, .cached = 128},
    {"chat--mistral-reasoning.chunks.txt", .text = "2 + 2 = 4", .input = 10, .output = 46,
     .opaque = "\"The user is asking for 2+2. This is basic arithmetic. 2+2=4.\""},
    {"chat--mistral-tool-call.chunks.txt", .calls = WEATHER, .input = 124, .output = 22},
    {"chat--openai-tool-call.sse", .calls = "get_capital {\"country\":\"UK\"}", .input = 53, .output = 15},
    {"chat--openrouter-reasoning-details.sse", .text = "2 + 2 = 4", .input = 43, .output = 36,
     .opaque = "\"signature\":\"Et0BCkgIChACGAIqQA2s"},
    {"chat--openrouter-stream-error.sse", .input = 43, .output = 10, .opaque = "reasoning_details",
     .fault = "Token limit reached", .finish = FINISH_CUT_OFF},
    {"chat--xai-tool-call.chunks.txt", .calls = "weather {\"location\":\"San Francisco\"}", .input = 291, .output = 222,
     .cached = 290, .opaque = "{\"reasoning_content\":\"First,"},
    {"messages--anthropic-clear-thinking.1.chunks.txt", .text = "925 \xc3\xb7 5 = 185", .input = 69, .output = 53,
     .opaque = "\"signature\":\"EvQBCkYICxgCKkAx"},
    {"messages--anthropic-json-tool.2.chunks.txt", .text = "I'll invoke the JSON response tool.",
     .calls = "json {\"elements\": [{\"location\": \"San Francisco\", \"temperature\": 58, \"condition\": \"sunny\"}]}",
     .input = 849, .output = 47},
    {"messages--anthropic-message-delta-input-tokens.chunks.txt", .text = "pong", .input = 61, .output = 2},
    {"messages--anthropic-redacted-thinking.sse", .text = "task or question?", .text_size = 359, .input = 92,
     .output = 189, .opaque = "{\"type\":\"redacted_thinking\",\"data\":\"EtgBCkYI", .unshown = true},
    {"messages--anthropic-refusal.chunks.txt", .input = 18, .output = 5, .finish = FINISH_REFUSED},
    {"messages--anthropic-text.chunks.txt", .text = "I can help you with?", .text_size = 108, .input = 12,
     .output = 30},
    {"messages--anthropic-thinking.sse", .text = "crossing streets.", .text_size = 1021, .input = 43, .output = 282,
     .opaque = "\"signature\":\"EvMCCkYICxgCKkCH"},
    {"messages--anthropic-tool-no-args.chunks.txt", .text = "I'll update the issue list for you.",
     .calls = "updateIssueList {}", .input = 565, .output = 48},
    {"messages--llamacpp-tool-call.sse", .calls = "shell {\"command\": \"echo hi\"}", .input = 219, .output = 6,
     .cached = 218},
    {"messages--spliced-message-start.chunks.txt", .calls = "test-tool {\"value\":\"Spark", .input = 17, .output = 1,
     .opaque = "sig-first", .fault = "second answer"},
    {"responses--azure-tool-call.1.chunks.txt", .calls = "weather {\"location\":\"San Francisco\"}", .input = 45,
     .output = 24},
    {"responses--github-copilot-id-rotation.1.chunks.txt", .text = "**3, 8, and 9**.", .text_size = 146, .input = 19,
     .output = 105, .unkept = true},
    {"responses--llamacpp-cut-off-call.sse", .calls = "shell {\"command\": \"echo h", .input = 219, .output = 3,
     .cached = 218, .finish = FINISH_CUT_OFF},
    {"responses--llamacpp-tool-call.sse", .calls = "shell {\"command\": \"echo hi\"}", .input = 219, .output = 6,
     .cached = 218},
    {"responses--lmstudio-tool-call.1.chunks.txt",
     .text = "I'll get the current weather information for San Francisco for you.",
     .calls = "weather {\"location\":\"San Francisco\"}", .input = 182, .output = 61, .cached = 2, .unkept = true},
    {"responses--openai-error.1.chunks.txt", .fault = "quota is spent"},
    {"responses--openai-phase.1.chunks.txt", .text = "with timestamps.", .text_size = 1650, .input = 7112,
     .output = 463, .cached = 3072, .opaque = "\"phase\":\"commentary\"", .unshown = true},
    {REASONED, .response = 1, .calls = "calculator {\"a\":12,\"b\":7,\"op\":\"add\"}", .input = 134, .output = 28,
     .opaque = "\"encrypted_content\":\"gAAAAABpPDIVOKrs"},
    {REASONED, .response = 2, .calls = "calculator {\"a\":19,\"b\":3,\"op\":\"multiply\"}", .input = 221, .output = 26},
    {REASONED, .response = 3, .calls = "calculator {\"a\":57,\"b\":10,\"op\":\"multiply\"}", .input = 260,
     .output = 26},
    {REASONED, .response = 4, .text = "The final result is **570**.", .input = 299, .output = 12},
};

/* NULL for a recording that is absent and was not asked for. */
static char *locate(const char *name)
{
    const char *folder = getenv("HOLDFAST_RECORDINGS");
    if (view_find(view_of(name), VIEW("--llamacpp-")) != NOT_FOUND)
        folder = SOURCE_FOLDER "/tests/unit/recordings";
    AUTO_FREE char *path = string_format("%s/%s", folder ? folder : SOURCE_FOLDER "/../shared/streams", name);
    return folder || access(path, F_OK) == 0 ? string_copy(path) : NULL;
}

static enum api api_of(const char *name)
{
    enum api api = API_CHAT;
    while (!string_starts(name, api_names[api]))
        api++;
    return api;
}

static void load(struct buf *stream, const char *name, int response)
{
    AUTO_FREE char *path = locate(name);
    AUTO_BUF struct buf bytes = {0};
    struct error err = {0};
    assert_ok(file_read(&bytes, path, MIB(1), &err), &err);
    if (view_ends(view_of(name), ".chunks.txt")) {
        struct view lines = buf_view(&bytes);
        for (struct view line; response > 1 && view_split(&lines, '\n', &line);)
            response -= view_starts(line, "{\"type\":\"response.completed\"");
        frame_events(stream, lines);
        frame_events(stream, api_of(name) == API_CHAT ? VIEW("[DONE]") : VIEW(""));
    } else {
        buf_append(stream, buf_view(&bytes));
    }
}

static void check_recording(void **state)
{
    const struct recording *expected = *state;
    AUTO_BUF struct buf stream = {0};
    load(&stream, expected->name, expected->response);
    AUTO_DECODED struct decoded decoded = decode_at_every_split(api_of(expected->name), buf_view(&stream));
    const struct entry *entry = &decoded.answer.entry;
    if (expected->fault)
        assert_contains(decoded.fault.error.message, expected->fault);
    assert_int_equal(decoded.whole, !expected->fault);
    assert_int_equal(decoded.answer.finish, expected->finish);
    assert_int_equal(entry->text.len, expected->text_size ? expected->text_size : view_of(expected->text).len);
    assert_true(view_ends(buf_view(&entry->text), expected->text ? expected->text : ""));
    assert_int_equal(entry->call_count, expected->calls != NULL);
    if (expected->calls) {
        AUTO_FREE char *line = string_format("%s %s\n", buf_string(&entry->calls[0].id), expected->calls);
        assert_string_equal(buf_string(&decoded.calls), line);
        assert_true(entry->calls[0].id.len > 0);
    }
    assert_int_equal(decoded.answer.usage.input, expected->input);
    assert_int_equal(decoded.answer.usage.output, expected->output);
    assert_int_equal(decoded.answer.usage.cached, expected->cached);
    assert_int_equal(decoded.reasoning.len > 0, expected->unkept || (expected->opaque && !expected->unshown));
    assert_false(expected->unkept && view_find(buf_view(&entry->opaque), VIEW("reasoning")) != NOT_FOUND);
    if (expected->opaque)
        assert_contains(buf_string(&entry->opaque), expected->opaque);
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(recordings)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        AUTO_FREE char *path = locate(recordings[i].name);
        if (path)
            tests[count++] = (struct CMUnitTest){
                .name = recordings[i].name, .test_func = check_recording, .initial_state = (void *)&recordings[i]};
        else
            print_message("[  SKIPPED ] %s\n", recordings[i].name);
    }
    return _cmocka_run_group_tests("recordings", tests, count, NULL, NULL);
}
