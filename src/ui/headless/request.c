#include "ui/headless/request.h"

#include "core/base/encoding.h"
#include "core/policy/shell.h"
#include "core/proto/message.h"
#include "ui/headless/input.h"

#include <errno.h>
#include <unistd.h>

#define MAX_PROMPT MIB(8)
#define READ_SIZE KIB(64)

static bool read_to_end(struct buf *bytes, int gate, struct error *err)
{
    while (bytes->len <= MAX_PROMPT) {
        enum input_state state = input_wait(gate, -1);
        if (state == INPUT_RUN_ENDED)
            return error_set(err, ERROR_INTERRUPTED, "the run ended before the prompt was read");
        ssize_t count = state == INPUT_NONE ? -1 : read(STDIN_FILENO, buf_reserve(bytes, READ_SIZE), READ_SIZE);
        if (count == 0)
            return true;
        if (count > 0)
            buf_commit(bytes, (size_t)count);
        else if (errno != EINTR && errno != EAGAIN)
            return error_errno(err, "cannot read the prompt on standard input");
    }
    return error_set(err, ERROR_LIMIT, "the prompt is larger than %zu MiB; put it in a file and name that",
                     MAX_PROMPT >> 20);
}

static bool read_input(struct buf *prompt, int gate, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (!read_to_end(&bytes, gate, err))
        return false;
    if (!encoding_to_utf8(prompt, buf_view(&bytes), err))
        return error_set(err, ERROR_USAGE, "the prompt on standard input: %s", err->message);
    return true;
}

static bool read_prompt(struct buf *prompt, const struct strings *words, int gate, struct error *err)
{
    if (words->count > 1 || !strings_contain(words, "-"))
        strings_join(prompt, words, " ");
    else if (!read_input(prompt, gate, err))
        return false;
    return view_trim(buf_view(prompt)).len ||
           error_set(err, ERROR_USAGE, "the prompt is empty; give one as an operand, or on standard input after -");
}

cJSON *request_new(const struct options *options, int gate)
{
    AUTO_BUF struct buf text = {0};
    struct error err;
    cJSON *op;
    if (options->command == COMMAND_EXEC) {
        for (size_t i = 0; i < options->operands.count; i++) {
            buf_append_string(&text, i ? " " : "");
            shell_quote(&text, options->operands.items[i]);
        }
        op = message_new("command");
        json_set_view(op, "command", buf_view(&text));
    } else if (options->command == COMMAND_UNDO) {
        strings_join(&text, &options->operands, " ");
        op = message_new("undo");
        json_set_string(op, "argument", options->operands.count ? buf_string(&text) : NULL);
    } else if (options_are_about_mcp(options)) {
        op = message_new("mcp");
    } else if (options->command == COMMAND_MODELS) {
        op = message_new("models");
    } else if (read_prompt(&text, &options->operands, gate, &err)) {
        op = message_new("prompt");
        json_set_view(op, "text", buf_view(&text));
    } else {
        op = message_new("fail");
        message_set_error(op, &err);
    }
    return op;
}
