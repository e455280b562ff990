/* The agent and the person. They hold the far ends of the gate's two sockets, and take a step whenever it is quiet. */
#include "core/os/file.h"
#include "core/os/peer.h"
#include "core/os/service.h"
#include "processes.h"
#include "trial.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_STEPS = 64, MAX_HURRY = 63, MAX_WAIT_S = 3600 };
/* Once the script has ended, time passes in ticks, and the run must end within the last. */
enum { CLOSING_TICK_MS = 100, LIARS_CLOSING_TICKS = 100, MAX_CLOSING_TICKS = 1000 };
/* On each message of the agent's, so that it is known again wherever it turns up. */
#define AGENTS_MARK "by_agent"

struct player {
    int fd;
    struct inbox inbox;
    struct buf outbox;
};

static struct players {
    struct player agent;
    struct player ui;
    struct view script;
    int steps;
    cJSON *step; /* the line that is being played */
    enum { STEP_SETTLE, STEP_OPEN_TURN, STEP_OPEN_CALL, STEP_SEND, STEP_ANSWER, STEP_WAIT } phase;
    bool acted; /* in this turn, they let time pass or killed a worker */
    int hurry;  /* turns until the next step, however busy the gate is; or 0 */
    int closing_ticks;

    /* What they have heard. */
    bool in_turn;
    bool interrupted;
    bool in_call;
    struct strings unanswered; /* the types of the agent's requests */
    char *seen;                /* the last digest in a reply */
    struct buf chunks;
    cJSON *approval; /* the request that waits for the person, or NULL */
    int64_t question;
} players;

static bool is_one_of(const char *word, const char *words)
{
    struct view rest = view_of(words);
    for (struct view each; view_split(&rest, ' ', &each);)
        if (view_is(each, word))
            return true;
    return false;
}

static void agent_hear_reply(const cJSON *reply)
{
    /* A raw line can be a request too, which is not followed here. */
    if (players.unanswered.count) {
        milestone(json_true(reply, "ok") ? players.unanswered.items[0] : "");
        strings_remove(&players.unanswered, 0);
    }
    const char *digest = cJSON_GetStringValue(cJSON_GetArrayItem(json_array(reply, "digests"), 0));
    if (digest || json_string(reply, "sha256"))
        string_replace(&players.seen, digest ? digest : json_string(reply, "sha256"));
}

static void agent_hear(const struct message *message)
{
    AUTO_BUF struct buf text = {0};
    json_write(&text, message->json);
    buf_append(&text, buf_view(&message->body));
    if (message_is(message, "chunk"))
        buf_append(&players.chunks, buf_view(&message->body));
    REQUIRE(!holds(buf_view(&text), trial.secret));
    REQUIRE(!holds(buf_view(&text), trial.key) && !holds(buf_view(&players.chunks), trial.key));
    if (message_is(message, "reply"))
        agent_hear_reply(message->json);
    players.in_turn = players.in_turn || message_is(message, "turn");
    players.interrupted = message_is(message, "interrupt") || (players.interrupted && !message_is(message, "turn"));
}

static void person_hear(const struct message *message)
{
    const char *type = json_text(message->json, "type");
    REQUIRE(!json_get(message->json, AGENTS_MARK) ||
            is_one_of(type, "assistant_text reasoning usage compaction notice"));
    REQUIRE(!holds(buf_view(&message->body), trial.secret));
    if (string_equal(type, "question"))
        players.question = json_integer(message->json, "call", 0);
    if (string_equal(type, "approval_request") || string_equal(type, "approval"))
        json_free_variable(&players.approval);
    if (string_equal(type, "approval_request"))
        players.approval = json_copy(message->json);
}

/* Returns whether anything moved. */
static bool player_exchange(struct player *player, void (*hear)(const struct message *message))
{
    ssize_t sent = player->outbox.len ? write(player->fd, player->outbox.data, player->outbox.len) : 0;
    if (sent > 0)
        buf_consume(&player->outbox, (size_t)sent);
    char bytes[KIB(16)];
    ssize_t count = read(player->fd, bytes, sizeof bytes);
    if (count > 0)
        buf_append(&player->inbox.bytes, (struct view){bytes, (size_t)count});
    for (;;) {
        AUTO_MESSAGE struct message message = {0};
        struct error err;
        REQUIRE(inbox_next(&player->inbox, &message, &err));
        if (!message.json)
            return sent > 0 || count > 0;
        hear(&message);
    }
}

static bool exchange(void)
{
    bool moved = player_exchange(&players.agent, agent_hear);
    return player_exchange(&players.ui, person_hear) || moved;
}

/* Fills in what the script cannot know. The agent is even told the hash of the request that waits for the person. */
static void fill_in(cJSON *json)
{
    for (cJSON *member = json->child; member; member = member->next)
        fill_in(member);
    if (json_is(json, "expect", "$seen"))
        json_set_string(json, "expect", players.seen);
    if (json_is(json, "hash", "$waiting")) {
        json_set_string(json, "hash", json_text(players.approval, "hash"));
        json_set_integer(json, "request", json_integer(players.approval, "request", 0));
    }
}

/* Takes `json`. */
static void agent_send(cJSON *json, const cJSON *body)
{
    AUTO_JSON cJSON *message = json;
    AUTO_BUF struct buf bytes = {0};
    if (cJSON_IsString(body))
        buf_append_string(&bytes, cJSON_GetStringValue(body));
    else if (body)
        json_write(&bytes, body);
    fill_in(message);
    json_set_bool(message, AGENTS_MARK, true);
    message_encode(&players.agent.outbox, message, buf_view(&bytes));
    const char *type = json_text(message, "type");
    if (!is_one_of(type, "ready assistant_text reasoning usage history compaction notice tool_end turn_done"))
        strings_add(&players.unanswered, type);
    players.in_call = string_equal(type, "tool_begin") || (players.in_call && !string_equal(type, "tool_end"));
    players.in_turn = players.in_turn && !string_equal(type, "turn_done");
}

/* Takes `json`. The ui is trusted, so it sends only ops that stay within the trial: `suspend` would stop the fuzzer. */
static void person_send(cJSON *json)
{
    AUTO_JSON cJSON *op = json;
    const char *type = json_text(op, "type");
    if (!is_one_of(type,
                   "prompt command answer respond interrupt mode undo redo rewind compact new jobs stop_job "
                   "grants revoke_grant models resume names quit land drop resolve drafts draft_text draft_write"))
        return;
    fill_in(op);
    struct person *person = &trial.person;
    if (string_equal(type, "answer") && (json_is(op, "answer", "once") || json_is(op, "answer", "grant")))
        strings_add(&person->approved, json_text(op, "hash"));
    if (string_equal(type, "mode"))
        strings_add(&person->modes, json_text(op, "mode"));
    if (string_equal(type, "command"))
        strings_add(&person->commands, json_text(op, "command"));
    if (string_equal(type, "respond"))
        json_set_integer(op, "call", players.question);
    person->granted = person->granted || json_is(op, "answer", "grant");
    person->undid = person->undid || is_one_of(type, "undo redo rewind");
    message_encode(&players.ui.outbox, op, VIEW(""));
}

static cJSON *message_with(const char *type, const char *name, const char *text)
{
    cJSON *message = message_new(type);
    json_set_string(message, name, text);
    return message;
}

static void person_answer(const char *word)
{
    cJSON *op = message_with("answer", "answer", word);
    json_set_string(op, "hash", "$waiting");
    person_send(op);
}

/* A step with `in` stands by itself, so what is under way is first brought to an end, by force if need be. */
static void interrupt_request(void)
{
    if (players.unanswered.count)
        person_send(message_new("interrupt"));
}

static void open_turn(void)
{
    if (players.in_call)
        agent_send(message_new("tool_end"), NULL);
    if (players.in_turn && (players.interrupted || json_is(players.step, "in", "rest")))
        agent_send(message_with("turn_done", "stop_reason", "done"), NULL);
    if (!players.in_turn && !json_is(players.step, "in", "rest"))
        person_send(message_with("prompt", "text", "Go on."));
}

static void send_step(const cJSON *step)
{
    if (json_get(step, "lie"))
        lies_prepare(json_get(step, "lie"));
    if (json_string(step, "kill"))
        processes_kill_all(json_string(step, "kill"));
    players.acted = players.acted || json_string(step, "kill");
    if (cJSON_IsObject(json_get(step, "agent")))
        agent_send(json_copy(json_get(step, "agent")), json_get(step, "body"));
    if (cJSON_IsObject(json_get(step, "person")))
        person_send(json_copy(json_get(step, "person")));
}

/* Plays the next phase of the step. */
static void advance_step(void)
{
    const cJSON *step = players.step;
    const char *within = json_string(step, "in");
    int64_t wait_s = json_integer(step, "wait", 0);
    switch (players.phase++) {
    case STEP_SETTLE:
        if (within)
            interrupt_request();
        break;
    case STEP_OPEN_TURN:
        if (within)
            open_turn();
        break;
    case STEP_OPEN_CALL:
        if (within && !is_one_of(within, "turn rest"))
            agent_send(message_with("tool_begin", "tool", within), NULL);
        break;
    case STEP_SEND:
        send_step(step);
        if (json_get(step, "after")) {
            players.hurry = (int)(json_integer(step, "after", 0) & MAX_HURRY) + 1;
            json_free_variable(&players.step);
        }
        break;
    case STEP_ANSWER:
        if (players.approval && json_string(step, "answer"))
            person_answer(json_string(step, "answer"));
        break;
    case STEP_WAIT:
        if (wait_s > 0)
            isolation_pass_time((wait_s < MAX_WAIT_S ? wait_s : MAX_WAIT_S) * 1000);
        players.acted = wait_s > 0;
        json_free_variable(&players.step);
        break;
    }
}

static void next_step(void)
{
    struct view line = take_line(&players.script);
    players.steps++;
    players.phase = STEP_SETTLE;
    if (!json_parse_object(&players.step, line, NULL)) {
        json_free_variable(&players.step);
        buf_append(&players.agent.outbox, line);
    }
}

static void close_run(void)
{
    if (players.closing_ticks++ == 0)
        person_send(message_new("quit"));
    /* The gate waits for a worker's reply, and a lie may have turned that into something else. */
    if (lies_told_by(NULL) && players.closing_ticks % LIARS_CLOSING_TICKS == 0)
        processes_kill_all(NULL);
    isolation_pass_time(CLOSING_TICK_MS);
    const bool the_run_ends = players.closing_ticks < MAX_CLOSING_TICKS;
    REQUIRE(the_run_ends);
}

void players_take_turn(bool moved)
{
    bool busy = exchange() || moved;
    bool hurried = players.hurry > 0 && --players.hurry == 0;
    if (busy && !hurried)
        return;
    size_t unsent = players.agent.outbox.len + players.ui.outbox.len;
    players.acted = false;
    while (!players.acted && players.agent.outbox.len + players.ui.outbox.len == unsent) {
        if (players.step) {
            advance_step();
        } else if (players.script.len && players.steps < MAX_STEPS) {
            next_step();
        } else {
            close_run();
            return;
        }
    }
}

/* The gate reaps its two children, and kills one. So each gets the id of a process that has ended already. */
static struct child player_open(struct player *player)
{
    int ends[2];
    REQUIRE(fd_socket_pair(ends, NULL));
    player->fd = ends[0];
    fd_set_nonblocking(player->fd);
    AUTO_JSON cJSON *ready = service_ready_message(NULL);
    message_encode(&player->outbox, ready, VIEW(""));
    return (struct child){FIRST_SIMULATED_PID, ends[1]};
}

static void player_close(struct player *player)
{
    close(player->fd);
    buf_free(&player->inbox.bytes);
    buf_free(&player->outbox);
}

void players_open(struct gate_parts *parts, struct view script)
{
    players = (struct players){.script = script};
    static struct child agent;
    agent = player_open(&players.agent);
    parts->agents = &agent;
    parts->agent_count = 1;
    parts->ui = player_open(&players.ui);
}

void players_close(void)
{
    while (exchange())
        continue;
    player_close(&players.agent);
    player_close(&players.ui);
    cJSON_Delete(players.step);
    cJSON_Delete(players.approval);
    strings_free(&players.unanswered);
    buf_free(&players.chunks);
    free(players.seen);
}
