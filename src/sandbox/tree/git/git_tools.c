#include "sandbox/tree/git/git_tools.h"

#include "sandbox/tree/git/git_caveats.h"
#include "sandbox/tree/git/git_view.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/workspace/git_reader.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 5, MAX_REVISION = 256, DEFAULT_COMMITS = 20, MAX_COMMITS = 200 };
/* The model is shown less, but that cut comes after the gate has masked secrets, so that it cannot halve one. */
#define MAX_TEXT MIB(1)
#define NO_REPOSITORY "the workspace is not a git repository"

struct git_query;

struct git_step {
    const char *job;
    /* Writes the question's fields after the first. False skips the step. */
    bool (*prepare)(struct buf *fields, struct git_query *query);
};

struct git_procedure {
    struct git_step steps[MAX_STEPS];
    void (*compose)(struct buf *text, struct git_query *query);
};

struct git_query {
    struct tree *tree;
    struct task *task;
    const struct git_procedure *procedure;
    struct place place;
    struct strings nested; /* the folders around the path that hold a repository, the outermost first */
    struct git_scope scope;
    struct git_view view;
    cJSON *request; /* the tool's arguments */
    size_t step;
    struct git_reader *reader;
    struct buf answers[MAX_STEPS];
    struct git_choice choice;
    struct git_caveats caveats;
    bool doubtful; /* a caveat names something that has changed, or may have */
};

static bool git_tools_prepare_status(struct buf *fields, struct git_query *query)
{
    field_add(fields, view_of(query->scope.path));
    return true;
}

static void git_tools_compose_status(struct buf *text, struct git_query *query)
{
    struct git_status_count count = git_filter_status(text, &query->scope, buf_view(&query->answers[0]));
    if (count.withheld)
        buf_format(text, "[Entries that may have changed, left out because they may not be read: %zu]\n",
                   count.withheld);
    if (!count.entries && !query->doubtful)
        buf_append_string(text, "No changes.\n");
}

static void git_tools_add_history(struct buf *fields, const char *revision, int64_t count, const char *path,
                                  bool bodies)
{
    if (count < 1)
        count = DEFAULT_COMMITS;
    AUTO_FREE char *number = string_format("%d", count > MAX_COMMITS ? MAX_COMMITS : (int)count);
    field_add(fields, view_of(*revision ? revision : "HEAD"));
    field_add(fields, view_of(number));
    field_add(fields, view_of(path));
    field_add(fields, view_of(bodies ? "1" : ""));
}

static bool git_tools_prepare_log(struct buf *fields, struct git_query *query)
{
    git_tools_add_history(fields, json_text(query->request, "revision"), json_integer(query->request, "count", 0),
                          query->scope.path, false);
    return true;
}

static void git_tools_compose_log(struct buf *text, struct git_query *query)
{
    buf_append(text, query->answers[0].len ? buf_view(&query->answers[0]) : VIEW("No commits.\n"));
}

enum diff_step { MESSAGE, CHANGES, STAGED, BLOBS, PATCH };

static bool git_tools_prepare_message(struct buf *fields, struct git_query *query)
{
    git_tools_add_history(fields, json_text(query->request, "commit"), 1, "", true);
    return *json_text(query->request, "commit") && !*json_text(query->request, "revision");
}

static bool git_tools_prepare_changes(struct buf *fields, struct git_query *query)
{
    field_add(fields, view_of(json_true(query->request, "staged") ? "1" : ""));
    field_add(fields, view_of(json_text(query->request, "revision")));
    field_add(fields, view_of(json_text(query->request, "commit")));
    return true;
}

static bool git_tools_prepare_staged(struct buf *fields, struct git_query *query)
{
    field_add(fields, VIEW("1"));
    return query->answers[CHANGES].len;
}

static bool git_tools_prepare_blobs(struct buf *fields, struct git_query *query)
{
    (void)fields;
    return query->answers[CHANGES].len;
}

static bool git_tools_prepare_patch(struct buf *fields, struct git_query *query)
{
    const struct git_findings findings = {
        .changes = buf_view(&query->answers[CHANGES]),
        .staged = buf_view(&query->answers[STAGED]),
        .blobs = buf_view(&query->answers[BLOBS]),
        .filtered = &query->caveats.filtered,
        .uses_work_tree = !*json_text(query->request, "commit"),
    };
    git_choose_changes(&query->choice, &query->scope, &findings);
    field_add(fields, view_of(query->scope.prefix));
    (void)git_tools_prepare_changes(fields, query);
    for (size_t i = 0; i < query->choice.names.count; i++)
        field_add(fields, view_of(query->choice.names.items[i]));
    /* With no name, git would show everything. */
    return query->choice.names.count;
}

static void git_tools_compose_diff(struct buf *text, struct git_query *query)
{
    const struct git_choice *choice = &query->choice;
    if (choice->withheld)
        buf_format(text,
                   "[Files that may have changed, left out because they hold content that may not be read: %zu]\n",
                   choice->withheld);
    if (choice->surplus)
        buf_format(text, "[%zu more changed files are not shown. Give a path to narrow it.]\n", choice->surplus);
    buf_append(text, buf_view(&query->answers[MESSAGE]));
    buf_append(text, buf_view(&query->answers[PATCH]));
    bool left_out = choice->withheld || choice->surplus || query->doubtful;
    if (!left_out && !query->answers[MESSAGE].len && !query->answers[PATCH].len)
        buf_append_string(text, "No differences.\n");
}

/* Takes `reply`, and frees the query. */
static void git_tools_reply(struct git_query *query, const struct error *failure, cJSON *reply, struct view text)
{
    task_reply(query->task, failure, reply, text);
    for (size_t i = 0; i < MAX_STEPS; i++)
        buf_free(&query->answers[i]);
    strings_free(&query->choice.names);
    git_caveats_free(&query->caveats);
    free(query->scope.prefix);
    strings_free(&query->nested);
    git_view_close(&query->view);
    place_free(&query->place);
    cJSON_Delete(query->request);
    free(query);
}

static void git_tools_fail(struct git_query *query, const struct error *failure)
{
    git_tools_reply(query, failure, NULL, VIEW(""));
}

static void git_tools_conclude(struct git_query *query)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf caveats = {0};
    query->doubtful = git_caveats_write(&caveats, &query->caveats, &query->scope);
    query->procedure->compose(&text, query);
    cJSON *reply = json_new_object();
    json_set_integer(reply, "withheld", (int64_t)query->choice.withheld);
    json_set_bool(reply, "cut", text.len > MAX_TEXT);
    json_set_view(json_set(reply, "fields", json_new_object()), "caveats", buf_view(&caveats));
    git_tools_reply(query, NULL, reply, view_slice(buf_view(&text), 0, MAX_TEXT));
}

static void git_tools_advance(struct git_query *query);

/* Leaves the notes in `answer`. */
static bool git_tools_take_text(struct view *text, struct view *answer, const struct error *failure, struct error *err)
{
    if (failure && failure->kind != ERROR_FAILED)
        return error_set(err, failure->kind, "%s", failure->message);
    /* Git's own complaint is not passed on: it can quote a line of any file that the repository points it to. */
    return (!failure && field_next(answer, text)) ||
           error_set(err, ERROR_FAILED,
                     "this tool cannot read the repository; git, run with shell, may, or will say why not");
}

static void git_tools_on_answer(void *context, struct view answer, struct view remarks, const struct error *failure)
{
    struct git_query *query = context;
    struct error err;
    struct view text;
    if (!git_tools_take_text(&text, &answer, failure, &err) ||
        !git_caveats_add(&query->caveats, &query->scope, answer, remarks, &err)) {
        git_tools_fail(query, &err);
        return;
    }
    buf_append(&query->answers[query->step++], text);
    git_tools_advance(query);
}

static void git_tools_ask_reader(struct git_query *query, const char *job, struct view fields, git_answered *done)
{
    AUTO_BUF struct buf input = {0};
    field_add(&input, buf_view(&query->view.masked));
    field_add(&input, view_of(query->scope.prefix));
    buf_append(&input, fields);
    const struct git_question question = {
        .job = job, .input = buf_view(&input), .mounts = buf_view(&query->view.mounts)};
    struct error err;
    query->reader = git_reader_start(query->tree->workspace, query->tree->loop, &question, done, query, &err);
    if (!query->reader)
        git_tools_fail(query, &err);
}

static void git_tools_advance(struct git_query *query)
{
    for (; query->step < MAX_STEPS; query->step++) {
        const struct git_step *step = &query->procedure->steps[query->step];
        AUTO_BUF struct buf fields = {0};
        if (step->job && step->prepare(&fields, query)) {
            git_tools_ask_reader(query, step->job, buf_view(&fields), git_tools_on_answer);
            return;
        }
    }
    git_tools_conclude(query);
}

/* The folder of a submodule or a nested repository is an entry of the repository around it, unless it is written with a
 * slash. */
static void git_tools_list_nested(struct git_query *query)
{
    struct view name = view_of(query->place.name);
    struct view given = view_of(json_text(query->request, "path"));
    bool within = view_ends(given, "/") || view_ends(given, "/.");
    for (size_t end = 1; end <= name.len; end++) {
        AUTO_FREE char *folder =
            (end == name.len ? within : name.data[end] == '/') ? view_copy(view_slice(name, 0, end)) : NULL;
        if (folder && git_view_holds_repository(&query->view, query->tree, folder))
            strings_add(&query->nested, folder);
    }
}

/* The answer counts the nested folders to go into. Its notes are about the outer repository, so they are dropped; with
 * no count, the next question meets whatever stood in the way. */
static void git_tools_on_owner(void *context, struct view answer, struct view remarks, const struct error *failure)
{
    (void)remarks;
    struct git_query *query = context;
    struct error err;
    struct view text;
    if (!git_tools_take_text(&text, &answer, failure, &err)) {
        git_tools_fail(query, &err);
        return;
    }
    uint64_t entered;
    if (view_to_number(text, &entered) && entered && entered <= query->nested.count) {
        const char *folder = query->nested.items[entered - 1];
        free(query->scope.prefix);
        query->scope.prefix = string_format("%s/", folder);
        query->scope.path = query->place.name + size_min(strlen(query->scope.prefix), strlen(query->place.name));
    }
    git_tools_advance(query);
}

static void git_tools_on_cancel(void *context, struct message *message)
{
    (void)message;
    struct git_query *query = context;
    git_reader_cancel(query->reader);
    git_tools_fail(query, &(struct error){ERROR_INTERRUPTED, "the order was cancelled"});
}

static void git_tools_begin(struct tree *tree, struct task *task, const struct message *order,
                            const struct git_procedure *procedure)
{
    struct place place = {0};
    struct view rest;
    if (!places_take(tree, task, order, &place, &rest))
        return;
    struct git_query *query = memory_new(1, sizeof *query);
    *query = (struct git_query){.tree = tree,
                                .task = task,
                                .procedure = procedure,
                                .place = place,
                                .request = cJSON_DetachItemFromObjectCaseSensitive(order->json, "arguments"),
                                .scope = {.tree = tree, .prefix = string_copy(""), .path = place.name}};
    task_listen(task, git_tools_on_cancel, query);
    struct error err;
    if (!git_view_open(&query->view, tree, &err)) {
        git_tools_fail(query, &err);
        return;
    }
    if (!tree->layout->repository && !git_view_holds_repository(&query->view, tree, "")) {
        git_tools_fail(query, &(struct error){ERROR_NOT_FOUND, NO_REPOSITORY});
        return;
    }
    git_tools_list_nested(query);
    if (!query->nested.count) {
        git_tools_advance(query);
        return;
    }
    AUTO_BUF struct buf fields = {0};
    field_add(&fields, view_of(query->place.name));
    for (size_t i = 0; i < query->nested.count; i++)
        field_add(&fields, view_of(query->nested.items[i]));
    git_tools_ask_reader(query, "owner", buf_view(&fields), git_tools_on_owner);
}

/* No option, range, or REVISION:PATH. */
static bool git_tools_check_revision(const cJSON *request, const char *field, struct error *err)
{
    const char *text = json_text(request, field);
    return (strlen(text) <= MAX_REVISION && *text != '-' && *text != '^' && !strpbrk(text, ":\n") &&
            !strstr(text, "..")) ||
           error_set(err, ERROR_INVALID,
                     "%s must name one commit, such as main, HEAD~2 or an id; not a range, an option or a file", field);
}

static bool git_tools_check(const struct tree *tree, const cJSON *request, struct error *err)
{
    if (!git_tools_have_reader)
        return error_set(err, ERROR_FAILED, "this tool works on Linux only; run git with shell");
    if (!tree->layout->repository && !repository_facts_of(tree).any)
        return error_set(err, ERROR_NOT_FOUND, NO_REPOSITORY);
    if (json_true(request, "staged") && *json_text(request, "commit"))
        return error_set(err, ERROR_INVALID, "give staged or commit, not both");
    return git_tools_check_revision(request, "revision", err) && git_tools_check_revision(request, "commit", err);
}

/* A call with bad arguments is refused here, before it becomes an action. */
static void git_tools_resolve(void *context, struct task *task, struct message *order)
{
    struct error err;
    if (git_tools_check(context, json_get(order->json, "arguments"), &err))
        places_reply_resolved(context, task, buf_string(&order->body), false);
    else
        task_reply(task, &err, NULL, VIEW(""));
}

static void git_tools_serve_status(void *context, struct task *task, struct message *order)
{
    static const struct git_procedure status = {{{"status", git_tools_prepare_status}}, git_tools_compose_status};
    git_tools_begin(context, task, order, &status);
}

static void git_tools_serve_diff(void *context, struct task *task, struct message *order)
{
    static const struct git_procedure diff = {
        {
            [MESSAGE] = {"log", git_tools_prepare_message},
            [CHANGES] = {"changes", git_tools_prepare_changes},
            [STAGED] = {"changes", git_tools_prepare_staged},
            [BLOBS] = {"blobs", git_tools_prepare_blobs},
            [PATCH] = {"patch", git_tools_prepare_patch},
        },
        git_tools_compose_diff,
    };
    git_tools_begin(context, task, order, &diff);
}

static void git_tools_serve_log(void *context, struct task *task, struct message *order)
{
    static const struct git_procedure log = {{{"log", git_tools_prepare_log}}, git_tools_compose_log};
    git_tools_begin(context, task, order, &log);
}

const struct service_entry git_tools_orders[] = {
    {"resolve_for_git", git_tools_resolve, false},
    {"git_status", git_tools_serve_status, true},
    {"git_diff", git_tools_serve_diff, true},
    {"git_log", git_tools_serve_log, true},
    {0},
};
