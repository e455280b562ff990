#include "ui/headless/headless.h"

#include "core/base/digest.h"
#include "core/os/file.h"
#include "ui/headless/consent.h"
#include "ui/headless/drafts_text.h"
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
    const struct options *options;
    const struct display *display;
    struct printer printer;
    cJSON *request;
    struct drafts_errand errand;
    struct buf outcome; /* what a command about MCP servers prints if it succeeds */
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
    if (!fd_write_all(STDERR_FILENO, buf_view(&printer->err), "standard error", &err) &&
        printer->command == COMMAND_EXEC && !client->output_lost)
        lose_output(client, &err, errno == EPIPE);
    buf_truncate(&printer->out, 0);
    buf_truncate(&printer->err, 0);
}

/* A new op, or NULL if this message needs none. */
static cJSON *headless_respond(struct client *client, const struct message *message)
{
    const struct options *options = client->options;
    int gate = client->channel->fd;
    if (message_is(message, "hello"))
        return json_is(client->request, "type", "drafts") ? drafts_begin(&client->errand, buf_string(&message->body))
                                                          : json_copy(client->request);
    if (message_is(message, "draft_list") && options->command != COMMAND_DRAFTS)
        return drafts_go_on(&client->errand, message->json, gate);
    if (!message_is(message, "approval_request"))
        return NULL;
    bool landing = options->command == COMMAND_DRAFTS_LAND;
    if (landing && options->yes)
        return drafts_answer_yes(&client->errand, message->json);
    if (options->attended && (landing || json_get(message->json, "pinned")))
        return consent_answer(message->json, consent_confirm(landing ? "Land it?" : "Approve?", gate));
    return NULL;
}

static void headless_hear(struct client *client, struct message *message)
{
    const struct options *options = client->options;
    bool succeeded = message_is(message, "result") && json_true(message->json, "ok");
    if (message_is(message, "mcp_list"))
        servers_write_outcome(&client->outcome, options, message->json);
    if (message_is(message, "draft_list") && options->command == COMMAND_DRAFTS)
        drafts_text_list(&client->printer.out, message->json, options->json);
    if (client->outcome.len && succeeded)
        json_set_view(message->json, "output", buf_view(&client->outcome));
    struct error err;
    if (client->display && !client->display->hear(client->display->context, &client->printer, message, &err))
        lose_output(client, &err, false);
    printer_add(&client->printer, message);
    headless_flush(client);
    AUTO_JSON cJSON *op = headless_respond(client, message);
    if (op)
        channel_send(client->channel, op, VIEW(""));
    if (succeeded)
        client->lost_answer = client->output_lost && !client->printer.reader_left;
}

void headless_run(struct channel *channel, const struct options *options, confine_function *confine,
                  const struct display *display)
{
    (void)signal(SIGPIPE, SIG_IGN);
    struct client client = {
        .channel = channel,
        .options = options,
        .display = display,
        .printer = {.write_pin = display ? display->write_pin : NULL,
                    .output = options->output,
                    .command = options->command},
    };
    client.request = request_new(&client.errand, options, channel->fd);
    bool input_ignored = options->command == COMMAND_EXEC && input_is_piped();
    send_ready(channel, confine);

    AUTO_MESSAGE struct message message = {0};
    for (enum arrival arrival; (arrival = channel_receive(channel, &message, -1)) != ARRIVAL_CLOSED;)
        if (arrival == ARRIVAL_MESSAGE)
            headless_hear(&client, &message);
    printer_finish(&client.printer);
    headless_flush(&client);
    if (input_ignored && input_is_unread())
        input_warn("the command was not given standard input; save it in the workspace and use sh -c 'COMMAND <FILE', "
                   "or use </dev/null");
    printer_free(&client.printer);
    drafts_free(&client.errand);
    buf_free(&client.outcome);
    cJSON_Delete(client.request);
    if (client.lost_answer)
        _exit(STATUS_ERROR);
}
