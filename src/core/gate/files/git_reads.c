#include "core/gate/files/git_reads.h"

#include "core/base/utf8.h"
#include "core/gate/draft.h"
#include "core/gate/files/git_caveats.h"
#include "core/gate/files/reads.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 5, MAX_REVISION = 256, DEFAULT_COMMITS = 20, MAX_COMMITS = 200 };
#define MAX_SHOWN KIB(48)

struct study;

struct step {
    const char *job;
    /* Writes the question's fields after the first. False skips the step. */
    bool (*prepare)(struct buf *fields, struct study *study);
};

struct procedure {
    enum effect_kind effect;
    struct step steps[MAX_STEPS];
    void (*compose)(struct buf *text, struct study *study);
};

struct study {
    struct action action;
    const struct procedure *procedure;
    struct place place;
    struct strings nested; /* the folders around the path that hold a repository, the outermost first */
    struct git_scope scope;
    struct buf masked; /* fields: the paths that the reader may not read */
    struct order *masks;
    struct request *asker;
    const cJSON *request;
    size_t step;
    struct git_reader *reader;
    struct buf answers[MAX_STEPS];
    struct git_choice choice;
    struct git_caveats caveats;
    bool doubtful; /* a caveat names something that has changed, or may have */
    struct buf text;
};

static bool prepare_status(struct buf *fields, struct study *study)
{
    field_add(fields, view_of(study->scope.path));
    return true;
}

static void compose_status(struct buf *text, struct study *study)
{
    size_t withheld = git_filter_status(text, &study->scope, buf_view(&study->answers[0]));
    if (withheld)
        buf_format(text, "[Entries that may have changed, left out because they may not be read: %zu]\n", withheld);
    if (view_count_byte(buf_view(text), '\n') == 1 && !study->doubtful)
        buf_append_string(text, "No changes.\n");
}

static void add_history(struct buf *fields, const char *revision, int64_t count, const char *path, bool bodies)
{
    AUTO_FREE char *number = string_format("%d", (int)(count < 1             ? DEFAULT_COMMITS
                                                       : count > MAX_COMMITS ? MAX_COMMITS
                                                                             : count));
    field_add(fields, view_of(*revision ? revision : "HEAD"));
    field_add(fields, view_of(number));
    field_add(fields, view_of(path));
    field_add(fields, view_of(bodies ? "1" : ""));
}

static bool prepare_log(struct buf *fields, struct study *study)
{
    add_history(fields, json_text(study->request, "revision"), json_integer(study->request, "count", 0),
                study->scope.path, false);
    return true;
}

static void compose_log(struct buf *text, struct study *study)
{
    buf_append(text, study->answers[0].len ? buf_view(&study->answers[0]) : VIEW("No commits.\n"));
}

enum diff_step { MESSAGE, CHANGES, STAGED, BLOBS, PATCH };

static bool prepare_message(struct buf *fields, struct study *study)
{
    add_history(fields, json_text(study->request, "commit"), 1, "", true);
    return *json_text(study->request, "commit") && !*json_text(study->request, "revision");
}

static bool prepare_changes(struct buf *fields, struct study *study)
{
    field_add(fields, view_of(json_true(study->request, "staged") ? "1" : ""));
    field_add(fields, view_of(json_text(study->request, "revision")));
    field_add(fields, view_of(json_text(study->request, "commit")));
    return true;
}

static bool prepare_staged(struct buf *fields, struct study *study)
{
    field_add(fields, VIEW("1"));
    return study->answers[CHANGES].len;
}

static bool prepare_blobs(struct buf *fields, struct study *study)
{
    (void)fields;
    return study->answers[CHANGES].len;
}

static bool prepare_patch(struct buf *fields, struct study *study)
{
    const struct git_findings findings = {
        .changes = buf_view(&study->answers[CHANGES]),
        .staged = buf_view(&study->answers[STAGED]),
        .blobs = buf_view(&study->answers[BLOBS]),
        .filtered = &study->caveats.filtered,
        .uses_work_tree = !*json_text(study->request, "commit"),
    };
    git_choose_changes(&study->choice, &study->scope, &findings);
    field_add(fields, view_of(study->scope.prefix));
    (void)prepare_changes(fields, study);
    for (size_t i = 0; i < study->choice.names.count; i++)
        field_add(fields, view_of(study->choice.names.items[i]));
    /* With no name, git would show everything. */
    return study->choice.names.count;
}

static void compose_diff(struct buf *text, struct study *study)
{
    const struct git_choice *choice = &study->choice;
    if (choice->withheld) {
        cJSON *event = refusals_event(&study->action, "read", "built-in", "a diff would show what may not be read");
        json_set_integer(event, "count", (int64_t)choice->withheld);
        events_emit(run_events(study->action.run), event, VIEW(""));
        buf_format(text,
                   "[Files that may have changed, left out because they hold content that may not be read: %zu]\n",
                   choice->withheld);
    }
    if (choice->surplus)
        buf_format(text, "[%zu more changed files are not shown. Give a path to narrow it.]\n", choice->surplus);
    buf_append(text, buf_view(&study->answers[MESSAGE]));
    buf_append(text, buf_view(&study->answers[PATCH]));
    if (!text->len && !study->doubtful)
        buf_append_string(text, "No differences.\n");
}

static void conclude(struct study *study)
{
    AUTO_BUF struct buf plain = {0};
    struct buf *text = &study->text;
    AUTO_BUF struct buf caveats = {0};
    study->doubtful = git_caveats_write(&caveats, &study->caveats, &study->scope);
    study->procedure->compose(&plain, study);
    /* Masking comes before the visible cut, which could otherwise halve a secret. */
    secrets_mask(text, run_secrets(study->action.run), view_slice(buf_view(&plain), 0, MIB(1)));
    if (text->len > MAX_SHOWN) {
        buf_truncate(text, utf8_floor(buf_view(text), MAX_SHOWN));
        buf_format(text, "\n[Cut at %zu KiB. Give a path to narrow it.]\n", MAX_SHOWN >> 10);
    }
    secrets_mask(text, run_secrets(study->action.run), buf_view(&caveats));
    action_finish(&study->action, NULL);
}

static void advance(struct study *study);

/* Leaves the notes in `answer`. */
static bool take_text(struct view *text, struct view *answer, const struct error *failure, struct error *err)
{
    if (failure && failure->kind != ERROR_FAILED)
        return error_set(err, failure->kind, "%s", failure->message);
    /* Git's own complaint is not passed on: it can quote a line of any file that the repository points it to. */
    return (!failure && field_next(answer, text)) ||
           error_set(err, ERROR_FAILED,
                     "this tool cannot read the repository; git, run with shell, may, or will say why not");
}

static void on_answer(void *context, struct view answer, struct view remarks, const struct error *failure)
{
    struct study *study = context;
    struct error err;
    struct view text;
    if (!take_text(&text, &answer, failure, &err) ||
        !git_caveats_add(&study->caveats, &study->scope, answer, remarks, &err)) {
        action_finish(&study->action, &err);
        return;
    }
    buf_append(&study->answers[study->step++], text);
    advance(study);
}

static void ask_reader(struct study *study, const char *job, struct view fields, git_answered *done)
{
    struct run *run = study->action.run;
    AUTO_BUF struct buf input = {0};
    field_add(&input, buf_view(&study->masked));
    field_add(&input, view_of(study->scope.prefix));
    buf_append(&input, fields);
    const struct git_question question = {.job = job, .input = buf_view(&input)};
    struct error err;
    study->reader = run->parts->workspace->start_git(run->workspace, run_loop(run), &question, done, study, &err);
    if (!study->reader)
        action_finish(&study->action, &err);
}

static void advance(struct study *study)
{
    for (; study->step < MAX_STEPS; study->step++) {
        const struct step *step = &study->procedure->steps[study->step];
        AUTO_BUF struct buf fields = {0};
        if (step->job && step->prepare(&fields, study)) {
            ask_reader(study, step->job, buf_view(&fields), on_answer);
            return;
        }
    }
    conclude(study);
}

static bool holds_repository(struct run *run, struct view folder)
{
    const struct workspace_ops *files = run->parts->workspace;
    AUTO_FREE char *path = string_format("%.*s/.git", VIEW_ARGS(folder));
    AUTO_PLACE struct place place = {0};
    struct node node;
    struct error err;
    return files->resolve(run->workspace, &place, path, false, &err) &&
           files->examine(run->workspace, &node, &place, &err) && node.kind != NODE_ABSENT;
}

/* The folder of a submodule or a nested repository is an entry of the repository around it, unless it is written with a
 * slash. */
static void list_nested(struct study *study)
{
    struct view name = view_of(study->place.name);
    struct view given = view_of(json_text(study->request, "path"));
    bool within = view_ends(given, "/") || view_ends(given, "/.");
    for (size_t end = 1; end <= name.len; end++)
        if ((end == name.len ? within : name.data[end] == '/') &&
            holds_repository(study->action.run, view_slice(name, 0, end)))
            strings_take(&study->nested, view_copy(view_slice(name, 0, end)));
}

/* The answer counts the nested folders to go into. Its notes are about the outer repository, so they are dropped; with
 * no count, the next question meets whatever stood in the way. */
static void on_owner(void *context, struct view answer, struct view remarks, const struct error *failure)
{
    (void)remarks;
    struct study *study = context;
    struct error err;
    struct view text;
    if (!take_text(&text, &answer, failure, &err)) {
        action_finish(&study->action, &err);
        return;
    }
    uint64_t entered;
    if (view_to_number(text, &entered) && entered && entered <= study->nested.count) {
        const char *folder = study->nested.items[entered - 1];
        free(study->scope.prefix);
        study->scope.prefix = string_format("%s/", folder);
        study->scope.path = study->place.name + size_min(strlen(study->scope.prefix), strlen(study->place.name));
    }
    advance(study);
}

/* The reader is kept from all that a command is kept from. The repository can lead git anywhere in the workspace, under
 * names that the rules would pass. */
static void on_masked(void *context, struct message *reply, const struct error *failure)
{
    struct study *study = context;
    study->masks = NULL;
    if (failure) {
        action_finish(&study->action, failure);
        return;
    }
    buf_append(&study->masked, buf_view(&reply->body));
    list_nested(study);
    if (!study->nested.count) {
        advance(study);
        return;
    }
    AUTO_BUF struct buf fields = {0};
    field_add(&fields, view_of(study->place.name));
    for (size_t i = 0; i < study->nested.count; i++)
        field_add(&fields, view_of(study->nested.items[i]));
    ask_reader(study, "owner", buf_view(&fields), on_owner);
}

static void perform(struct action *action)
{
    static const struct order_handlers handlers = {.done = on_masked};
    struct study *study = action->owner;
    study->scope = (struct git_scope){.run = action->run, .prefix = string_copy(""), .path = study->place.name};
    study->masks =
        worker_query(draft_worker(run_parts(action->run)->draft), message_new("masked"), VIEW(""), &handlers, study);
}

static void stop(struct action *action)
{
    struct study *study = action->owner;
    struct error err;
    if (!study->masks)
        action->run->parts->workspace->cancel_git(study->reader);
    order_abandon(&study->masks);
    error_format(&err, ERROR_INTERRUPTED, "interrupted before it finished");
    action_finish(action, &err);
}

static void finished(struct action *action, const struct error *failure)
{
    struct study *study = action->owner;
    request_reply(study->asker, failure, NULL, buf_view(&study->text));
    for (size_t i = 0; i < MAX_STEPS; i++)
        buf_free(&study->answers[i]);
    strings_free(&study->choice.names);
    git_caveats_free(&study->caveats);
    free(study->scope.prefix);
    strings_free(&study->nested);
    buf_free(&study->masked);
    place_free(&study->place);
    buf_free(&study->text);
    free(study);
}

/* No option, range, or REVISION:PATH. */
static bool check_revision(const cJSON *request, const char *field, struct error *err)
{
    const char *text = json_text(request, field);
    return (strlen(text) <= MAX_REVISION && *text != '-' && *text != '^' && !strpbrk(text, ":\n") &&
            !strstr(text, "..")) ||
           error_set(err, ERROR_INVALID,
                     "%s must name one commit, such as main, HEAD~2 or an id; not a range, an option or a file", field);
}

static bool check(const struct run *run, const cJSON *request, struct error *err)
{
    if (!run->layout->repository)
        return error_set(err, ERROR_NOT_FOUND, "the workspace is not a git repository");
    if (json_true(request, "staged") && *json_text(request, "commit"))
        return error_set(err, ERROR_INVALID, "give staged or commit, not both");
    return check_revision(request, "revision", err) && check_revision(request, "commit", err);
}

static void submit(struct request *request, const struct procedure *procedure)
{
    struct run *run = request_run(request);
    static const struct action_ops ops = {.perform = perform, .stop = stop, .finished = finished};
    const char *path = json_text(request_json(request), "path");
    struct place place = {0};
    struct error err;
    if (!check(run, request_json(request), &err) || !reads_resolve(run, &place, *path ? path : ".", false, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct study *study = memory_new(1, sizeof *study);
    *study = (struct study){.action = {.ops = &ops, .owner = study, .origin = request_origin(request)},
                            .asker = request,
                            .procedure = procedure,
                            .place = place,
                            .request = request_json(request)};
    action_add(&study->action, (struct effect){.kind = procedure->effect, .place = &study->place});
    action_submit(run_actions(run), &study->action);
}

void git_serve_status(struct request *request)
{
    static const struct procedure status = {EFFECT_LIST, {{"status", prepare_status}}, compose_status};
    submit(request, &status);
}

void git_serve_diff(struct request *request)
{
    static const struct procedure diff = {
        EFFECT_READ,
        {
            [MESSAGE] = {"log", prepare_message},
            [CHANGES] = {"changes", prepare_changes},
            [STAGED] = {"changes", prepare_staged},
            [BLOBS] = {"blobs", prepare_blobs},
            [PATCH] = {"patch", prepare_patch},
        },
        compose_diff,
    };
    submit(request, &diff);
}

void git_serve_log(struct request *request)
{
    static const struct procedure log = {EFFECT_LIST, {{"log", prepare_log}}, compose_log};
    submit(request, &log);
}
