#include "ui/term/screen.h"

#include "core/base/digest.h"
#include "core/base/escape.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "ui/panes/copy.h"
#include "ui/panes/themes.h"
#include "ui/records/prompt_history.h"
#include "ui/term/teletype.h"
#include "ui/term/terminal.h"
#include "ui/view/draft_rows.h"

#include <errno.h>
#include <signal.h>
#include <sys/select.h>
#include <unistd.h>

enum { FRAME_MS = 16, STREAM_FRAME_MS = 40, ANSWER_MS = 100, ESCAPE_MS = 25, FOR_EVER = -1 };

struct screen_client {
    bool pressed; /* since the last frame */
    struct channel *channel;
    bool plain; /* `teletype` serves in place of `terminal` */
    struct teletype teletype;
    struct terminal *terminal;
    struct ui ui;
    struct grid grid;
    struct keyboard keyboard;
    sigset_t waiting_mask;
    int64_t drawn_ms;
    int64_t listened_ms; /* when the last wait ended */
    int64_t typed_ms;    /* the earliest that the last bytes read can have been typed */
    int64_t read_ms;
    int64_t pressed_ms; /* later than that for Esc */
    bool quiet;         /* no byte has followed them for a moment */
    bool terminal_gone;
    bool closed;
};

static void send_op(struct screen_client *client, cJSON *op)
{
    channel_send(client->channel, op, VIEW(""));
    json_free_variable(&op);
}

static void screen_wake(int number)
{
    (void)number;
}

/* The gate decides when the run ends, and this process then restores the terminal. A resize only breaks the wait.
 * ncurses installs handlers of its own for signals that have none, so this comes first. */
static void arrange_signals(struct screen_client *client)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGTSTP};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        sigaction(ignored[i], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGWINCH, &(struct sigaction){.sa_handler = screen_wake}, NULL);
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resize, &client->waiting_mask);
    sigdelset(&client->waiting_mask, SIGWINCH);
}

static bool screen_prepare(struct screen_client *client, struct error *err)
{
    arrange_signals(client);
    if (!themes_use(&client->ui, json_text(client->ui.hello, "theme"), err))
        return false;
    if (!(client->plain ? teletype_open(&client->teletype, err) : terminal_open(&client->terminal, err)))
        return false;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    return true;
}

/* False if the channel closed first. */
static bool receive_until(struct screen_client *client, const char *type)
{
    AUTO_MESSAGE struct message message = {0};
    for (enum arrival arrival; (arrival = channel_receive(client->channel, &message, FOR_EVER)) != ARRIVAL_CLOSED;) {
        if (arrival != ARRIVAL_MESSAGE)
            continue;
        ui_receive(&client->ui, message.json, buf_view(&message.body));
        if (message_is(&message, type))
            return true;
    }
    return false;
}

/* True if it stopped only to let keys and a frame through. */
static bool receive_some(struct screen_client *client)
{
    AUTO_MESSAGE struct message message = {0};
    for (int64_t until = clock_steady_ms() + FRAME_MS; clock_steady_ms() < until;) {
        enum arrival arrival = channel_receive(client->channel, &message, 0);
        client->closed = arrival == ARRIVAL_CLOSED;
        if (arrival != ARRIVAL_MESSAGE)
            return false;
        ui_receive(&client->ui, message.json, buf_view(&message.body));
    }
    return true;
}

static void draw_panes(struct screen_client *client)
{
    terminal_measure(&client->grid);
    ui_draw(&client->ui, &client->grid, clock_steady_ms());
    struct theme theme = themes_shown(&client->ui);
    terminal_capture_mouse(client->terminal, client->ui.mouse);
    if (client->ui.alert)
        terminal_notify(json_text(client->ui.hello, "notify"), client->ui.alert);
    client->ui.alert = NULL;
    terminal_show(client->terminal, &client->grid, &theme, client->ui.repaint);
}

static void screen_draw(struct screen_client *client)
{
    client->pressed = false;
    bool appearing = !client->ui.review.visible;
    if (client->plain)
        teletype_show(&client->teletype, &client->ui);
    else
        draw_panes(client);
    client->ui.repaint = false;
    client->drawn_ms = clock_steady_ms();
    /* A slow frame must not use up the time that the person is given to read. */
    if (appearing)
        client->ui.review.shown_ms = client->drawn_ms;
}

static void copy_out(struct screen_client *client, cJSON *op)
{
    AUTO_BUF struct buf sequence = {0};
    copy_encode(&client->ui, &sequence, op);
    client->terminal_gone |= !fd_write_all(STDOUT_FILENO, buf_view(&sequence), "the terminal", NULL);
    json_free_variable(&op);
}

static void send_ops(struct screen_client *client)
{
    for (cJSON *op; (op = ui_take_op(&client->ui));) {
        if (json_is(op, "type", "copy")) {
            copy_out(client, op);
            continue;
        }
        /* These two hand the terminal to another program, until the gate's reply. */
        const char *reply = json_is(op, "type", "suspend") ? "resumed" : json_is(op, "type", "edit") ? "edited" : NULL;
        if (reply && client->plain)
            teletype_leave(&client->teletype);
        else if (reply)
            terminal_leave(client->terminal);
        send_op(client, op);
        if (reply) {
            client->closed = !receive_until(client, reply);
            client->ui.repaint = true;
            ui_hidden(&client->ui);
        }
    }
}

static void handle_keys(struct screen_client *client)
{
    for (struct press press; !client->closed && keyboard_next(&client->keyboard, &press, client->quiet);) {
        client->pressed = true;
        client->pressed_ms = clock_steady_ms();
        if (client->plain)
            plain_press(&client->teletype.plain, &client->ui, &press, client->typed_ms);
        else
            ui_press(&client->ui, &press, client->typed_ms);
        send_ops(client);
        /* Each step through a request gets its frame, or a held key would skip rows that must be seen. */
        if ((press.code == PRESS_PAGE_DOWN || press.code == PRESS_DOWN || press.code == PRESS_WHEEL_DOWN) &&
            client->ui.scene.request_count)
            screen_draw(client);
    }
}

static void read_keys(struct screen_client *client)
{
    struct buf *bytes = &client->keyboard.bytes;
    ssize_t count = read(STDIN_FILENO, buf_reserve(bytes, KIB(4)), KIB(4));
    client->terminal_gone = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
    buf_commit(bytes, count < 0 ? 0 : (size_t)count);
}

static bool keys_waiting(void)
{
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(STDIN_FILENO, &readable);
    return pselect(STDIN_FILENO + 1, &readable, NULL, NULL, &(struct timespec){0}, NULL) > 0;
}

/* A key shows at once, unless more are waiting, and what it causes within a frame. What merely streams in is drawn at a
 * calmer rate. */
static long frame_due_ms(const struct screen_client *client)
{
    bool answering = client->drawn_ms - client->pressed_ms < ANSWER_MS;
    if (client->pressed && !keys_waiting())
        return 0;
    int64_t left_ms = client->drawn_ms + (answering ? FRAME_MS : STREAM_FRAME_MS) - clock_steady_ms();
    return left_ms > 0 ? (long)left_ms : 0;
}

/* With nothing to draw or decide it waits for ever, so an idle screen makes no wake-ups. */
static void wait_for_work(struct screen_client *client, bool backlog)
{
    long delay_ms = backlog ? 0 : client->ui.dirty ? frame_due_ms(client) : ESCAPE_MS;
    bool timed = backlog || client->ui.dirty || keyboard_undecided(&client->keyboard);
    if (!timed && client->ui.wake_ms) {
        int64_t left_ms = client->ui.wake_ms - clock_steady_ms();
        delay_ms = left_ms > 0 ? (long)left_ms : 0;
        timed = true;
    }
    struct timespec delay = {.tv_sec = delay_ms / 1000, .tv_nsec = delay_ms % 1000 * 1000000};
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(STDIN_FILENO, &readable);
    FD_SET(client->channel->fd, &readable);
    /* Keys that came while this process was busy must not look as if they were typed after the pause for reading. */
    bool typed_ahead = keys_waiting();
    int64_t busy_since_ms = client->listened_ms;
    int ready = pselect(client->channel->fd + 1, &readable, NULL, NULL, timed ? &delay : NULL, &client->waiting_mask);
    client->listened_ms = clock_steady_ms();
    client->quiet =
        ready >= 0 && !FD_ISSET(STDIN_FILENO, &readable) && client->listened_ms - client->read_ms >= ESCAPE_MS;
    if (ready < 0) {
        client->terminal_gone = errno != EINTR;
        client->ui.dirty = client->ui.repaint = true;
    } else if (FD_ISSET(STDIN_FILENO, &readable)) {
        client->read_ms = client->listened_ms;
        client->typed_ms = typed_ahead ? busy_since_ms : client->listened_ms;
        read_keys(client);
    }
}

static void screen_serve(struct screen_client *client)
{
    while (!client->closed && !client->terminal_gone) {
        send_ops(client);
        bool backlog = receive_some(client);
        /* A message can call for an op, which must not wait for the next key. */
        send_ops(client);
        if (client->closed)
            return;
        client->ui.dirty |= client->ui.wake_ms && clock_steady_ms() >= client->ui.wake_ms;
        if (client->ui.dirty && frame_due_ms(client) == 0)
            screen_draw(client);
        wait_for_work(client, backlog);
        handle_keys(client);
    }
    if (client->terminal_gone)
        send_op(client, message_new("quit"));
}

static void send_first_prompt(struct ui *ui, const struct options *options)
{
    AUTO_BUF struct buf prompt = {0};
    strings_join(&prompt, &options->operands, " ");
    if (prompt.len)
        ui_prompt(ui, buf_view(&prompt));
}

/* The demo's project is removed with its draft. */
static void screen_tell_of_draft(struct buf *text, const struct scene *scene)
{
    const struct shown_draft *draft = &scene->draft;
    if (!shown_draft_has_work(draft) || json_true(scene->run, "demo"))
        return;
    AUTO_LINE struct line amount = {0};
    AUTO_BUF struct buf id = {0};
    draft_rows_amount(&amount, STYLE(TONE_PLAIN), draft, false);
    utf8_escape(&id, view_of(draft->id), ESCAPE_LINE);
    buf_format(text, "The draft is kept, with %s unlanded.\n", buf_string(&amount.text));
    if (scene->resumable)
        buf_format(text, "To go on with it: holdfast --resume %s\n", buf_string(&id));
    buf_format(text, "To review and land it: holdfast drafts land %s\n", buf_string(&id));
}

/* On the ordinary screen, where it stays: why the run failed, what is unlanded, and where the record is. */
static void say_farewell(const struct scene *scene, bool shown)
{
    AUTO_BUF struct buf text = {0};
    const char *run = json_text(scene->result, "run_id");
    if (scene->error && !json_true(scene->result, "ok")) {
        buf_append_string(&text, "holdfast: ");
        utf8_escape(&text, view_of(scene->error), ESCAPE_TEXT);
        buf_append_byte(&text, '\n');
    }
    screen_tell_of_draft(&text, scene);
    if (shown && *run && scene->story.count) {
        buf_append_string(&text, "To check this run's record: holdfast report verify ");
        utf8_escape(&text, view_of(run), ESCAPE_LINE);
        buf_append_byte(&text, '\n');
    }
    bool written = fd_write_all(STDERR_FILENO, buf_view(&text), "standard error", NULL);
    (void)written;
}

static bool screen_start(struct screen_client *client, confine_function *confine)
{
    struct error err = {0};
    bool prepared = screen_prepare(client, &err);
    bool confined = prepared && confine(ROLE_UI, &err);
    cJSON *op = message_new(prepared ? "ready" : "fail");
    if (confined)
        json_set_bool(op, "confined", true);
    else
        message_set_error(op, &err);
    send_op(client, op);
    return confined;
}

/* The first prompt meets the same failure, when there is a screen to report it on. */
static void screen_load_prompts(cJSON *preferences, const char *state_folder, const char *workspace)
{
    AUTO_FREE char *path = prompt_history_path(state_folder, workspace);
    AUTO_STRINGS struct strings prompts = {0};
    struct error err;
    bool loaded = prompt_history_load(&prompts, path, &err);
    (void)loaded;
    json_set_strings(preferences, "prompts", &prompts);
}

/* Gives the ui the gate's `hello` together with the preferences. False if the channel closed first. */
static bool screen_await_hello(struct screen_client *client, cJSON *preferences, const char *state_folder)
{
    AUTO_MESSAGE struct message message = {0};
    for (enum arrival arrival; (arrival = channel_receive(client->channel, &message, FOR_EVER)) != ARRIVAL_CLOSED;) {
        if (arrival != ARRIVAL_MESSAGE)
            continue;
        if (!message_is(&message, "hello")) {
            ui_receive(&client->ui, message.json, buf_view(&message.body));
            continue;
        }
        for (const cJSON *member = message.json->child; member; member = member->next)
            json_set(preferences, member->string, json_copy(member));
        if (message.body.len)
            screen_load_prompts(preferences, state_folder, buf_string(&message.body));
        ui_receive(&client->ui, preferences, VIEW(""));
        return true;
    }
    return false;
}

void screen_run(struct channel *channel, const struct options *options, cJSON *preferences, const char *state_folder,
                confine_function *confine)
{
    struct screen_client client = {.channel = channel, .plain = options->plain || teletype_needed()};
    /* While the gate is still starting. */
    digest_prepare();
    bool started = screen_await_hello(&client, preferences, state_folder);
    json_free_variable(&preferences);
    started = started && screen_start(&client, confine);
    if (started) {
        send_first_prompt(&client.ui, options);
        screen_serve(&client);
    }
    if (started && client.plain)
        teletype_finish(&client.teletype, &client.ui);
    plain_free(&client.teletype.plain);
    terminal_close(client.terminal);
    if (!client.ui.scene.result)
        receive_until(&client, "result");
    say_farewell(&client.ui.scene, started);
    ui_free(&client.ui);
    grid_free(&client.grid);
    keyboard_free(&client.keyboard);
}
