#include "ui/headless/headless.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "ui/headless/consent.h"
#include "ui/headless/input.h"
#include "ui/headless/printer.h"
#include "ui/headless/progress.h"
#include "ui/headless/request.h"
#include "ui/headless/servers.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct client {
    struct channel *channel;
    struct printer printer;
    bool output_lost;
    bool lost_answer; /* after a result that said all was well, so only this process's exit can tell the gate */
};

static void send_ready(struct channel *channel, confine_function *confine)
{
    AUTO_JSON cJSON *ready = message_new("ready");
    struct error err;
    digest_prepare();
    bool confined = confine(ROLE_UI, &err);
    json_set_bool(ready, "confined", confined);
    if (!confined)
        message_set_error(ready, &err);
    channel_send(channel, ready, VIEW(""));
}

/* Work whose output nobody receives should stop. A reader that has had enough, as `head` does, is no fault. */
static void lose_output(struct client *client, const struct error *err, bool reader_left)
{
    AUTO_JSON cJSON *op = message_new(reader_left ? "quit" : "fail");
    client->output_lost = true;
    client->printer.reader_left = reader_left;
    if (!reader_left) {
        message_set_error(op, err);
        progress_complain(&client->printer, "", err->message);
    }
    channel_send(client->channel, op, VIEW(""));
}

static void headless_flush(struct client *client)
{
    struct printer *printer = &client->printer;
    struct error err;
    if (!client->output_lost && !fd_write_all(STDOUT_FILENO, buf_view(&printer->out), "standard output", &err))
        lose_output(client, &err, errno == EPIPE);
    /* For `exec` standard error is output too; `run` can do without its progress. */
    if (!fd_write_all(STDERR_FILENO, buf_view(&printer->err), "standard error", &err) && printer->exec &&
        !client->output_lost)
        lose_output(client, &err, errno == EPIPE);
    buf_truncate(&printer->out, 0);
    buf_truncate(&printer->err, 0);
}

void headless_run(struct channel *channel, const struct options *options, confine_function *confine,
                  pin_writer *write_pin)
{
    (void)signal(SIGPIPE, SIG_IGN);
    AUTO_JSON cJSON *request = request_new(options, channel->fd);
    bool input_ignored = options->command == COMMAND_EXEC && input_is_piped();
    send_ready(channel, confine);

    struct client client = {
        .channel = channel,
        .printer = {.write_pin = write_pin,
                    .output = options->output,
                    .exec = options->command == COMMAND_EXEC,
                    .undo = options->command == COMMAND_UNDO},
    };
    AUTO_MESSAGE struct message message = {0};
    AUTO_BUF struct buf outcome = {0};
    for (enum arrival arrival; (arrival = channel_receive(channel, &message, -1)) != ARRIVAL_CLOSED;) {
        if (arrival != ARRIVAL_MESSAGE)
            continue;
        if (message_is(&message, "hello"))
            channel_send(channel, request, VIEW(""));
        if (message_is(&message, "mcp_list"))
            servers_write_outcome(&outcome, options, message.json);
        if (outcome.len && message_is(&message, "result") && json_true(message.json, "ok"))
            json_set_view(message.json, "output", buf_view(&outcome));
        printer_add(&client.printer, &message);
        headless_flush(&client);
        if (options->attended && message_is(&message, "approval_request") && json_get(message.json, "pinned")) {
            AUTO_JSON cJSON *answer = consent_ask(message.json, channel->fd);
            channel_send(channel, answer, VIEW(""));
        }
        if (message_is(&message, "result") && json_true(message.json, "ok"))
            client.lost_answer = client.output_lost && !client.printer.reader_left;
    }
    printer_finish(&client.printer);
    headless_flush(&client);
    if (input_ignored && input_is_unread())
        input_warn("the command was not given standard input; save it in the workspace and use sh -c 'COMMAND <FILE', "
                   "or use </dev/null");
    printer_free(&client.printer);
    if (client.lost_answer)
        _exit(STATUS_ERROR);
}
