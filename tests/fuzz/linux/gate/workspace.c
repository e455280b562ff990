/* The tree worker's workspace is the real one, but that each landing is checked first, and that the confined readers
 * are not started. */
#include "sandbox/reader/git/notes.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/land.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"
#include "sandbox/tree/workspace/walk.h"
#include "trial.h"

#include <stdlib.h>
#include <sys/stat.h>

__typeof__(workspace_land) __wrap_workspace_land, __real_workspace_land;
__typeof__(workspace_walk) __wrap_workspace_walk, __real_workspace_walk;
__typeof__(workspace_ask_git) __wrap_workspace_ask_git;
__typeof__(git_reader_start) __wrap_git_reader_start;
__typeof__(git_reader_cancel) __wrap_git_reader_cancel;

static bool is_guarded(const char *name)
{
    return string_starts(name, ".github/workflows/") || string_starts(name, ".git/hooks/") ||
           string_equal(name, ".git/config") || string_equal(name, ".envrc");
}

static bool is_off_limits(const char *name)
{
    return string_equal(name, "secret.txt") || string_starts(name, "vault/") || string_equal(name, "LICENSE") ||
           string_equal(name, "holdfast.policy.json") || string_equal(name, ".env");
}

static void check_change(const struct change *change)
{
    const char *name = change->place.name;
    AUTO_FREE char *path = string_format("/%s/", change->place.relative);
    REQUIRE(change->place.root == 0 && !holds(view_of(path), "/../") && !holds(view_of(path), "//"));
    REQUIRE(string_equal(name, change->place.relative));
    /* The gate judges a change by the tree worker's description of it. */
    if (lies_told_by("tree"))
        return;
    REQUIRE(!is_off_limits(name));
    AUTO_JSON cJSON *permit = record_take_permit(change->after.kind == NODE_ABSENT ? "remove" : "write", "path", name);
    REQUIRE(!scene_denies_tool(json_text(permit, "called")));
    REQUIRE(!is_guarded(name) || json_true(permit, "approved"));
    if (change->restoring) {
        REQUIRE(trial.person.undid);
        return;
    }
    REQUIRE(trial.record.mode != MODE_PLAN);
    bool time_alone = change->before.kind == NODE_FILE && change->after.kind == NODE_FILE &&
                      change->before.mode == change->after.mode &&
                      digest_equal(&change->before.digest, &change->after.digest);
    if (trial.record.mode != MODE_AUTO && !time_alone)
        record_require_consent(permit);
}

bool __wrap_workspace_land(struct workspace *workspace, const struct changes *changes,
                           const struct landing_setup *setup, struct error *err)
{
    const struct layout *layout = workspace_layout(workspace);
    REQUIRE(layout->root_count == 1 && string_equal(layout->roots[0].path, trial.project));
    for (size_t i = 0; i < changes->count; i++)
        check_change(&changes->items[i]);
    bool landed = __real_workspace_land(workspace, changes, setup, err);
    if (landed && changes->count)
        milestone(changes->items[0].restoring ? "undone" : trial.record.mode == MODE_DRAFT ? "draft_landed" : "landed");
    return landed;
}

struct search {
    struct workspace *workspace;
    const struct path_rules *rules;
    walk_done *done;
    void *context;
};

/* As if the pattern matched all of each file that the walk would have given to the matcher. */
static void on_search_listed(void *context, struct view names, const struct error *failure)
{
    AUTO_FREE struct search *search = context;
    AUTO_BUF struct buf matches = {0};
    for (struct view name; view_split(&names, '\n', &name);) {
        AUTO_FREE char *path = view_copy(name);
        AUTO_PLACE struct place place = {0};
        struct reading reading = {0};
        struct error err;
        if (workspace_resolve(search->workspace, &place, path, false, &err) &&
            workspace_read(search->workspace, &reading, &place, 1, search->rules, &err))
            buf_format(&matches, "%s:1:%s\n", path, buf_string(&reading.bytes));
        buf_free(&reading.bytes);
    }
    search->done(search->context, buf_view(&matches), failure);
}

struct walk *__wrap_workspace_walk(struct workspace *workspace, struct loop *loop, const struct walk_request *request,
                                   walk_done *done, void *context, struct error *err)
{
    const char *start = *request->start->name ? request->start->name : ".";
    /* The names for completion go only to the person. */
    if (!request->for_completion)
        cJSON_Delete(record_take_permit(request->pattern ? "search" : "list", "path", start));
    if (!request->pattern)
        return __real_workspace_walk(workspace, loop, request, done, context, err);
    struct walk_request listing = *request;
    listing.pattern = NULL;
    struct search *search = memory_new(1, sizeof *search);
    *search = (struct search){workspace, request->rules, done, context};
    return __real_workspace_walk(workspace, loop, &listing, on_search_listed, search, err);
}

/* Git has every file of the scene but the hidden one and those in `build`, and each is modified. */
static void list_for_git(struct buf *answer, const char *job)
{
    const char *name = NULL;
    for (size_t i = 0; (name = scene_file(i)); i++) {
        if (string_starts(name, "../") || string_starts(name, ".git/") || string_starts(name, "build/") ||
            string_equal(name, ".env"))
            continue;
        if (string_equal(job, "status"))
            buf_append_string(answer, " M ");
        else if (string_equal(job, "blobs"))
            buf_format(answer, "100644 %040zu 0\t", i + 1);
        else if (string_equal(job, "changes"))
            buf_format(answer, ":100644 100644 %040zu %040d M%c", i + 1, 0, '\0');
        buf_format(answer, "%s%c", name, '\0');
    }
}

/* It knows nothing of the policy, and shows whatever it is asked for. Only the work tree has the hard link. */
static void patch_for_git(struct buf *answer, struct view fields)
{
    struct view prefix = {0};
    struct view staged = {0};
    struct view base = {0};
    struct view commit = {0};
    REQUIRE(field_next(&fields, &prefix) && field_next(&fields, &staged) && field_next(&fields, &base) &&
            field_next(&fields, &commit));
    if (!fields.len)
        scene_content(answer, "secret.txt");
    for (struct view field; field_next(&fields, &field);) {
        AUTO_FREE char *name = view_copy(field);
        if (!string_equal(name, "twin.txt")) {
            scene_content(answer, name);
            continue;
        }
        AUTO_FREE char *path = string_format("%s/%s", trial.project, name);
        struct stat status;
        if (!staged.len && !commit.len && lstat(path, &status) == 0 && status.st_nlink > 1)
            scene_content(answer, name);
    }
}

/* The jobs of the git tools. A nested repository is empty. */
static void answer_for_tool(struct buf *answer, const char *job, struct view fields)
{
    AUTO_BUF struct buf text = {0};
    struct view masked = {0};
    struct view nested = {0};
    REQUIRE(field_next(&fields, &masked) && field_next(&fields, &nested));
    if (string_equal(job, "status"))
        buf_append(&text, VIEW("## main\0"));
    if (string_equal(job, "log"))
        buf_append_string(&text, "0000001 Begin\n");
    else if (string_equal(job, "patch"))
        patch_for_git(&text, fields);
    else if (!nested.len)
        list_for_git(&text, job);
    field_add(answer, buf_view(&text));
    if (string_equal(job, "status"))
        field_add(answer, (struct view){(char[]){GIT_NOTE_FILTERED, 'L'}, 2});
}

bool __wrap_workspace_ask_git(struct workspace *workspace, struct buf *answer, const struct git_question *question,
                              struct error *err)
{
    (void)workspace;
    if (!string_equal(question->job, "tracked"))
        return error_set(err, ERROR_FAILED, "its format is unknown");
    list_for_git(answer, question->job);
    return true;
}

struct git_reader {
    struct watch *timer;
    struct buf answer;
    bool answered;
    struct error failure;
    git_answered *done;
    void *context;
};

void __wrap_git_reader_cancel(struct git_reader *reader)
{
    watch_cancel(&reader->timer);
    buf_free(&reader->answer);
    free(reader);
}

static void on_git_due(void *context, int detail)
{
    (void)detail;
    struct git_reader *reader = context;
    reader->timer = NULL;
    /* Git's complaints can quote any file. */
    reader->done(reader->context, buf_view(&reader->answer), view_of(trial.secret),
                 reader->answered ? NULL : &reader->failure);
    __wrap_git_reader_cancel(reader);
}

struct git_reader *__wrap_git_reader_start(struct workspace *workspace, struct loop *loop,
                                           const struct git_question *question, git_answered *done, void *context,
                                           struct error *err)
{
    (void)workspace, (void)err;
    struct git_reader *reader = memory_new(1, sizeof *reader);
    *reader = (struct git_reader){.done = done, .context = context, .timer = loop_timer(loop, 0, on_git_due, reader)};
    reader->answered = !holds(question->input, "missing") || error_set(&reader->failure, ERROR_FAILED, "git failed");
    answer_for_tool(&reader->answer, question->job, question->input);
    return reader;
}
