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
};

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
     .fault = "Token limit reached"},
    {"chat--xai-tool-call.chunks.txt", .calls = "weather {\"location\":\"San Francisco\"}", .input = 291, .output = 222,
     .cached = 290, .opaque = "{\"reasoning_content\":\"First,"},
};

/* NULL for a recording that is absent and was not asked for. */
static char *locate(const char *name)
{
    const char *folder = getenv("HOLDFAST_RECORDINGS");
    if (string_starts(name, "chat--llamacpp-"))
        folder = SOURCE_FOLDER "/tests/unit/recordings";
    AUTO_FREE char *path = string_format("%s/%s", folder ? folder : SOURCE_FOLDER "/../shared/streams", name);
    return folder || access(path, F_OK) == 0 ? string_copy(path) : NULL;
}

static void load(struct buf *stream, const char *name)
{
    AUTO_FREE char *path = locate(name);
    AUTO_BUF struct buf bytes = {0};
    struct error err = {0};
    assert_ok(file_read(&bytes, path, MIB(1), &err), &err);
    if (view_ends(view_of(name), ".chunks.txt")) {
        frame_events(stream, buf_view(&bytes));
        frame_events(stream, VIEW("[DONE]"));
    } else {
        buf_append(stream, buf_view(&bytes));
    }
}

static void check_recording(void **state)
{
    const struct recording *expected = *state;
    AUTO_BUF struct buf stream = {0};
    load(&stream, expected->name);
    AUTO_DECODED struct decoded decoded = decode_at_every_split(API_CHAT, buf_view(&stream));
    const struct entry *entry = &decoded.answer.entry;
    if (expected->fault)
        assert_contains(decoded.fault.error.message, expected->fault);
    assert_int_equal(decoded.whole, !expected->fault);
    assert_string_equal(buf_string(&entry->text), expected->text ? expected->text : "");
    assert_int_equal(entry->call_count, expected->calls != NULL);
    if (expected->calls) {
        AUTO_FREE char *line = string_format("%s %s\n", buf_string(&entry->calls[0].id), expected->calls);
        assert_string_equal(buf_string(&decoded.calls), line);
        assert_true(entry->calls[0].id.len > 0);
    }
    assert_int_equal(decoded.answer.usage.input, expected->input);
    assert_int_equal(decoded.answer.usage.output, expected->output);
    assert_int_equal(decoded.answer.usage.cached, expected->cached);
    assert_int_equal(decoded.reasoning.len > 0, expected->opaque != NULL);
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
