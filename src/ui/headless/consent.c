#include "ui/headless/consent.h"

#include "core/os/file.h"
#include "core/proto/message.h"
#include "ui/headless/input.h"

#include <unistd.h>

/* One line, or nothing at the end of the input, of the run or of the wait. */
static struct view read_line(char *line, size_t size, int gate, int wait_ms)
{
    ssize_t count = input_wait(gate, wait_ms) == INPUT_READY ? read(STDIN_FILENO, line, size) : 0;
    return (struct view){line, count > 0 ? (size_t)count : 0};
}

bool consent_confirm(const char *question, int gate)
{
    char line[256];
    /* What was typed before the question is no answer to it. */
    while (read_line(line, sizeof line, gate, 0).len)
        continue;
    AUTO_FREE char *prompt = string_format("%s [y/N] ", question);
    bool asked = fd_write_all(STDERR_FILENO, view_of(prompt), "standard error", NULL);
    struct view answer = asked ? view_trim(read_line(line, sizeof line, gate, -1)) : VIEW("");
    return view_is_caseless(answer, "y") || view_is_caseless(answer, "yes");
}

cJSON *consent_answer(const cJSON *request, bool yes)
{
    cJSON *op = message_new("answer");
    json_set_integer(op, "request", json_integer(request, "request", 0));
    json_set_string(op, "hash", json_text(request, "hash"));
    json_set_string(op, "answer", yes ? "once" : "reject");
    return op;
}
