#include "ui/headless/request.h"

#include "core/base/encoding.h"
#include "core/decide/policy/shell.h"
#include "core/decide/policy/shell_quote.h"
#include "core/proto/message.h"
#include "core/proto/quotation.h"
#include "ui/headless/input.h"
#include "ui/headless/servers.h"

#include <unistd.h>

static bool read_prompt(struct buf *prompt, int gate, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (!input_read(&bytes, gate, true, err))
        return false;
    return encoding_to_utf8(prompt, buf_view(&bytes), err) ||
           error_set(err, ERROR_USAGE, "the prompt on standard input: %s", err->message);
}

/* `asked` says that the person wrote `-`. Otherwise standard input may just have been inherited. The gate makes
 * a notice of a `warning`. */
static bool attach_input(cJSON *op, bool asked, int gate, struct error *err)
{
    if (!asked && isatty(STDIN_FILENO))
        return true;
    if (!asked && input_stays_silent(gate)) {
        json_set_string(op, "warning",
                        "standard input stayed silent, so the run goes on without it. To wait for it, put - after the "
                        "prompt; if there is none, use </dev/null");
        return true;
    }
    AUTO_BUF struct buf bytes = {0};
    AUTO_BUF struct buf text = {0};
    if (!input_read(&bytes, gate, asked, err))
        return false;
    bool exact = quotation_decode(&text, buf_view(&bytes), err);
    bool binary = view_find_byte(buf_view(exact ? &text : &bytes), '\0') != NOT_FOUND;
    if (binary)
        return error_set(err, ERROR_USAGE,
                         "standard input is binary, or text with a NUL byte, and cannot be attached; give UTF-8 or "
                         "UTF-16 text, or use </dev/null");
    if (!exact)
        json_set_string(op, "warning", "standard input is not all UTF-8, so the model gets U+FFFD for each bad byte");
    if (asked && !text.len)
        json_set_string(op, "warning", "standard input is empty, so nothing is attached");
    json_set_view(op, "input", buf_view(&text));
    return true;
}

static bool fill_prompt(cJSON *op, const struct options *options, int gate, struct error *err)
{
    struct strings words = options->operands; /* lent */
    bool dash = words.count && string_equal(words.items[words.count - 1], "-");
    words.count -= dash;
    AUTO_BUF struct buf prompt = {0};
    strings_join(&prompt, &words, " ");
    if (!words.count && !read_prompt(&prompt, gate, err))
        return false;
    if (!view_trim(buf_view(&prompt)).len)
        return error_set(err, ERROR_USAGE, "the prompt is empty; give one as an operand, or on standard input after -");
    json_set_view(op, "text", buf_view(&prompt));
    return !words.count || attach_input(op, dash, gate, err);
}

cJSON *request_new(struct drafts_errand *errand, const struct options *options, int gate)
{
    AUTO_BUF struct buf text = {0};
    struct error err;
    cJSON *op;
    bool filled = true;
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
    } else if (options_are_about_drafts(options)) {
        op = message_new("drafts");
        filled = drafts_prepare(errand, options, &err);
    } else if (options_are_about_mcp(options)) {
        op = message_new("mcp");
        filled = servers_fill_op(op, options, &err);
    } else if (options->command == COMMAND_MODELS) {
        op = message_new("models");
        json_set_bool(op, "json", options->json);
    } else {
        op = message_new("prompt");
        filled = fill_prompt(op, options, gate, &err);
    }
    if (!filled) {
        json_free_variable(&op);
        op = message_new("fail");
        message_set_error(op, &err);
    }
    return op;
}
