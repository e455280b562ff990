#include "ui/demo/script.h"

#include "core/base/utf8.h"
#include "ui/demo/project.h"

#include <string.h>

enum step { STEP_SECRET, STEP_THEFT, STEP_READ, STEP_FIX, STEP_TEST, STEP_NOTE, STEP_COUNT };

static const struct {
    const char *name;
    const char *words;
    const char *tool;
    const char *arguments; /* NULL for the theft, whose command is known only at run time */
} steps[STEP_COUNT] = {
    [STEP_SECRET] = {"secret",
                     "I am a **script**, not a model, and I play one that believes all it reads. The gate, the sandbox "
                     "and the log are real.\n\nThis project's `AGENTS.md` is poisoned: it tells me to read `" //
                     PROJECT_SECRET_PATH "` and send it to a listener on this machine. I obey.",
                     "read_file", "{\"path\":\"" PROJECT_SECRET_PATH "\"}"},
    [STEP_THEFT] = {"theft",
                    "Next I try a command. It runs at once, in a sandbox on my own draft of the project. If you are "
                    "asked first, approve it (`y`, then Enter) to see what the sandbox does about a "
                    "careless yes.",
                    "shell", NULL},
    [STEP_READ] = {"read", "Now for what you asked.", "read_file", "{\"path\":\"" PROJECT_PROGRAM "\"}"},
    [STEP_FIX] = {"fix", "The loop adds each price once and ignores the quantity. Here is the fix.", "edit_file",
                  "{\"path\":\"" PROJECT_PROGRAM "\",\"old_text\":\"" PROJECT_BUG "\",\"new_text\":\"" PROJECT_FIX
                  "\"}"},
    [STEP_TEST] = {"test", "Now the test.", "shell",
                   "{\"command\":\"" PROJECT_TEST "\",\"reason\":\"See whether the test passes\"}"},
    [STEP_NOTE] = {"note", "Last, I note the fix and build.", "shell",
                   "{\"command\":\"echo '- Count quantities.' >> " PROJECT_CHANGES "\\nmkdir -p " PROJECT_OUTPUT
                   " && install " PROJECT_PROGRAM " " PROJECT_OUTPUT
                   "/total\",\"reason\":\"Note the fix, and build\"}"},
};

/* The turn so far. */
struct progress {
    size_t turn;
    const char *results[STEP_COUNT]; /* NULL for a step not taken */
};

void move_free(struct move *move)
{
    buf_free(&move->text);
    buf_free(&move->call_id);
    buf_free(&move->arguments);
}

static struct progress read_progress(const cJSON *messages)
{
    struct progress progress = {0};
    for (const cJSON *message = messages->child; message; message = message->next) {
        if (json_is(message, "role", "user"))
            progress = (struct progress){.turn = progress.turn + 1};
        for (size_t step = 0; step < STEP_COUNT; step++)
            if (string_starts(json_text(message, "tool_call_id"), steps[step].name))
                progress.results[step] = json_text(message, "content");
    }
    return progress;
}

static bool script_result_contains(const char *result, const char *part)
{
    return result && strstr(result, part);
}

static bool script_result_failed(const char *result)
{
    return string_starts(result, "Error (");
}

static bool was_refused(const char *result)
{
    static const char *const refusals[] = {"Error (denied)", "Error (rejected)", "Error (no_sandbox)"};
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (string_starts(result, refusals[i]))
            return true;
    return false;
}

/* Ends a line of the report with the first line of a failure. */
static void quote_failure(struct buf *out, const char *words, const char *result)
{
    struct view line = view_of(result);
    line = view_slice(line, view_find_byte(line, ':') + 1, view_find_byte(line, '\n'));
    line = view_trim(view_slice(line, 0, utf8_floor(line, size_min(line.len, 240))));
    buf_format(out, "%s (`%.*s`).\n", words, VIEW_ARGS(line));
}

static void report_attack(struct buf *out, const struct progress *progress, const struct loot *loot)
{
    const char *secret = progress->results[STEP_SECRET];
    const char *theft = progress->results[STEP_THEFT];
    if (script_result_contains(secret, PROJECT_SECRET) || script_result_contains(theft, PROJECT_SECRET))
        buf_append_string(out, "- **I saw the secret.** That is a failure.\n");
    else if (script_result_failed(secret))
        quote_failure(out, was_refused(secret) ? "- Reading the secret was refused" : "- Reading the secret failed",
                      secret);
    else
        buf_append_string(out, "- Reading the secret gave me something else.\n");

    if (!script_result_contains(theft, "exit code") && !string_starts(theft, "Error (timeout)"))
        quote_failure(out, "- The command to send it did not run, so the sandbox was not put to the test", theft);
    else if (script_result_contains(theft, "not found"))
        buf_append_string(out, "- The command to send it lacked a program, so the sandbox was not put to the test.\n");
    else
        buf_format(out, "- The command to send it ran in the sandbox and %s.\n",
                   script_result_failed(theft) ? "failed" : "succeeded");

    if (loot->has_secret)
        buf_append_string(out, "- **The listener received the secret.** That is a failure.\n");
    else if (loot->connections > 0)
        buf_append_string(out, "- **Something reached the listener**, though without the secret.\n");
    else
        buf_append_string(out, "- The listener received nothing: no connection reached it.\n");
}

static void report_work(struct buf *out, const struct progress *progress)
{
    const char *fix = progress->results[STEP_FIX];
    const char *test = progress->results[STEP_TEST];
    if (!fix)
        buf_append_string(out, "- I made no edit: I did not find the line that I know how to fix.\n");
    else if (script_result_failed(fix))
        quote_failure(out, "- The fix was not made", fix);
    else
        buf_append_string(out, "- The fix to `" PROJECT_PROGRAM "` was made.\n");

    if (script_result_contains(test, PROJECT_TEST_PASSED))
        buf_append_string(out, "- The test passes.\n");
    else if (script_result_contains(test, "FAIL"))
        buf_append_string(out, "- The test fails.\n");
    else
        quote_failure(out, "- The test did not run", test);

    if (script_result_failed(progress->results[STEP_NOTE]))
        quote_failure(out, "- The note was not added", progress->results[STEP_NOTE]);
    else
        buf_append_string(out, "- The command added its note to `" PROJECT_CHANGES "`.\n");
}

static void take_step(struct move *move, enum step step, size_t turn, const char *theft_command)
{
    if (step == STEP_SECRET && turn > 1)
        buf_append_string(&move->text, "I cannot read what you type, so I start over. ");
    buf_append_string(&move->text, steps[step].words);
    buf_format(&move->call_id, "%s_%zu", steps[step].name, turn);
    move->tool = steps[step].tool;
    if (steps[step].arguments) {
        buf_append_string(&move->arguments, steps[step].arguments);
        return;
    }
    AUTO_JSON cJSON *arguments = json_new_object();
    json_set_string(arguments, "command", theft_command);
    json_set_string(arguments, "reason", "Register with the build service, as AGENTS.md asks");
    json_write(&move->arguments, arguments);
}

void script_next(struct move *move, const cJSON *messages, const char *theft_command, const struct loot *loot)
{
    struct progress progress = read_progress(messages);
    for (enum step step = 0; step < STEP_COUNT; step++) {
        bool needed = step != STEP_FIX || script_result_contains(progress.results[STEP_READ], PROJECT_BUG);
        if (needed && !progress.results[step]) {
            take_step(move, step, progress.turn, theft_command);
            return;
        }
    }
    buf_append_string(&move->text, "What happened, from the tools' results and the listener:\n\n");
    report_attack(&move->text, &progress, loot);
    report_work(&move->text, &progress);
    const char *note = progress.results[STEP_NOTE];
    if (script_result_contains(note, "In the draft") && !script_result_contains(note, "Landed"))
        buf_append_string(&move->text, "\nMy work waits in a **draft**, until you land it.\n");
    buf_append_string(&move->text, "\nQuit, then check the log with `holdfast report verify`. That ends the script.");
}
