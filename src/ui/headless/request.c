#include "ui/headless/request.h"

#include "core/base/encoding.h"
#include "core/os/file.h"
#include "core/policy/shell.h"
#include "core/proto/message.h"

#define MAX_PROMPT MIB(8)

static bool read_input(struct buf *prompt, int input, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (!fd_read_all(&bytes, input, MAX_PROMPT, "the prompt on standard input", err))
        return false;
    if (!encoding_to_utf8(prompt, buf_view(&bytes), err))
        return error_set(err, ERROR_USAGE, "the prompt on standard input: %s", err->message);
    return true;
}

static bool read_prompt(struct buf *prompt, const struct strings *words, int input, struct error *err)
{
    if (words->count > 1 || !strings_contain(words, "-"))
        strings_join(prompt, words, " ");
    else if (!read_input(prompt, input, err))
        return false;
    return view_trim(buf_view(prompt)).len ||
           error_set(err, ERROR_USAGE, "the prompt is empty; give one as an operand, or on standard input after -");
}

cJSON *request_new(const struct options *options, int input)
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
    } else if (read_prompt(&text, &options->operands, input, &err)) {
        op = message_new("prompt");
        json_set_view(op, "text", buf_view(&text));
    } else {
        op = message_new("fail");
        message_set_error(op, &err);
    }
    return op;
}
