/* The real gate with two real agents, which no command of the program starts yet. Its client is whoever writes ops to
 * standard input and reads events from standard output, one JSON object a line.
 *
 * Usage: two_agents_driver [the options of holdfast] */
#include "core/gate/gate.h"
#include "core/os/file.h"
#include "core/os/peer.h"
#include "core/os/process.h"
#include "core/os/service.h"
#include "core/os/terminal.h"
#include "core/proto/options_write.h"
#include "ui/cli/cli.h"
#include "ui/cli/fork.h"

#include <signal.h>
#include <unistd.h>

static void pass_on_ops(struct channel *channel, struct buf *input)
{
    for (size_t end; (end = view_find_byte(buf_view(input), '\n')) != NOT_FOUND; buf_consume(input, end + 1)) {
        AUTO_JSON cJSON *op = NULL;
        if (!json_parse_object(&op, view_slice(buf_view(input), 0, end), NULL) || !channel_send(channel, op, VIEW("")))
            _exit(STATUS_ERROR);
    }
}

static bool print_events(struct channel *channel)
{
    AUTO_MESSAGE struct message event = {0};
    enum arrival arrival;
    while ((arrival = channel_receive(channel, &event, 0)) == ARRIVAL_MESSAGE) {
        AUTO_BUF struct buf line = {0};
        json_write(&line, event.json);
        buf_append_byte(&line, '\n');
        if (!fd_write_all(STDOUT_FILENO, buf_view(&line), "standard output", NULL))
            return false;
    }
    return arrival == ARRIVAL_NONE;
}

static void relay_lines(struct channel *channel, const void *context)
{
    (void)context;
    AUTO_JSON cJSON *ready = service_ready_message(NULL);
    AUTO_BUF struct buf input = {0};
    channel_send(channel, ready, VIEW(""));
    while (print_events(channel)) {
        struct pollfd ends[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = channel->fd, .events = POLLIN}};
        if (poll(ends, COUNT_OF(ends), -1) <= 0 || !ends[0].revents)
            continue;
        ssize_t count = read(STDIN_FILENO, buf_reserve(&input, KIB(4)), KIB(4));
        if (count <= 0)
            return;
        buf_commit(&input, (size_t)count);
        pass_on_ops(channel, &input);
    }
}

int main(int count, char **arguments)
{
    (void)signal(SIGPIPE, SIG_IGN);
    CLEANUP(options_free) struct options options = {0};
    AUTO_FREE char *prefix = program_prefix();
    AUTO_FREE char *helpers = string_format("%s/libexec/holdfast", prefix);
    struct child agents[2];
    struct gate_parts parts = {.options = &options, .agents = agents, .agent_count = COUNT_OF(agents)};
    struct error err;
    if (!cli_parse(&options, count, arguments, &err) || !child_start(&parts.ui, true, relay_lines, NULL, &err) ||
        !child_spawn(&agents[0], helpers, "holdfast-agent", NULL, NULL, &err) ||
        !child_spawn(&agents[1], helpers, "holdfast-agent", NULL, NULL, &err))
        return (int)terminal_complain(&err);
    AUTO_STRINGS struct strings words = {0};
    options_write(&words, &options);
    parts.arguments = &words;
    return gate_run(&parts).status;
}
