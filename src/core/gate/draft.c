#include "core/gate/draft.h"

#include "core/decide/judge.h"
#include "core/decide/policy/compiled.h"
#include "core/os/file.h"
#include "core/os/process.h"

#include <fcntl.h>
#include <stdlib.h>

struct draft {
    struct loop *loop;
    const struct run_folders *folders;
    const char *helpers;
    struct worker *worker; /* NULL from its death until the next order */
    struct error loss;
    bool outdated; /* it cannot read a setting that the person has changed, and is replaced once it is idle */
    /* A job keeps `worker` from ever being idle. While that is outdated, this one serves the reads. */
    struct worker *second;
    struct draft_parts parts;

    /* The roots' descriptors are held only so that a new worker gets the very same folders. */
    struct layout layout;
    struct strings layout_text;
    struct message opened; /* the reply that gave the layout */

    cJSON *configure; /* the order, once it has been given */
    struct draft_setup setup;
    struct globs hide;
    struct path_rules rules;
    struct map tracked;
    cJSON *head;         /* NULL until the worker has told it */
    struct buf findings; /* the bodies of the `rules` notices, which a new worker starts from */
};

void draft_describe_head(const struct draft *draft, cJSON *event)
{
    enum event_kind kind = event_of(event)->kind;
    bool may_have_moved = kind == EVENT_RUN_START || kind == EVENT_SESSION || kind == EVENT_TURN_START ||
                          kind == EVENT_TURN_END || kind == EVENT_APPROVAL_REQUEST || kind == EVENT_EXEC_END ||
                          kind == EVENT_LANDING;
    if (draft->head && may_have_moved)
        json_set(event, "head", json_copy(draft->head));
    if (kind == EVENT_RUN_START)
        json_set_string(event, "branch", json_string(draft->head, "branch"));
}

/* The lists only grow, so the worker cannot take a protection back. */
static void draft_take_rules(struct draft *draft, const struct message *notice)
{
    buf_append(&draft->findings, buf_view(&notice->body));
    struct view fields = buf_view(&notice->body);
    char tag;
    for (struct view value; field_next_tagged(&fields, &tag, &value);) {
        if (tag == TREE_TRACKED)
            (void)map_slot(&draft->tracked, value);
        path_rules_add(&draft->rules, tag, value);
    }
    if (json_string(notice->json, "warning"))
        events_notice(draft->setup.events, "warning",
                      "Every file on the hide list stays hidden, tracked or not: %.1024s",
                      json_text(notice->json, "warning"));
}

static void draft_take_head(struct draft *draft, const struct message *notice)
{
    enum { LONGEST_NAME = 256 };
    cJSON_Delete(draft->head);
    draft->head = json_new_object();
    if (notice->body.len)
        json_set_view(draft->head, json_true(notice->json, "detached") ? "commit" : "branch",
                      view_slice(buf_view(&notice->body), 0, LONGEST_NAME));
}

static bool draft_take_notice(struct draft *draft, const struct message *notice)
{
    if (message_is(notice, "head"))
        draft_take_head(draft, notice);
    else if (message_is(notice, "rules") && draft->configure)
        draft_take_rules(draft, notice);
    else
        return message_is(notice, "outdated") || (draft->parts.hear && draft->parts.hear(draft->parts.run, notice));
    return true;
}

/* The second worker must not read on by older rules or settings. */
static void draft_drop_second(struct draft *draft)
{
    if (draft->second)
        worker_give_up(draft->second, &(struct error){ERROR_STALE, "a setting changed meanwhile; try again"});
}

static bool draft_on_notice(void *context, struct message *notice)
{
    struct draft *draft = context;
    bool known = draft_take_notice(draft, notice);
    draft->outdated |= message_is(notice, "outdated");
    if (message_is(notice, "rules"))
        draft_drop_second(draft);
    return known;
}

static bool draft_on_second_notice(void *draft, struct message *notice)
{
    if (message_is(notice, "outdated"))
        draft_drop_second(draft);
    return draft_take_notice(draft, notice);
}

static void draft_on_second_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct draft *draft = context;
    worker_stop(&draft->second);
}

static void draft_on_lost(void *context, const struct error *failure)
{
    struct draft *draft = context;
    draft->loss = *failure;
    worker_stop(&draft->worker);
    draft->outdated = false;
}

/* The worker gets only the variables that say where the person's programs, certificates and settings are. */
static struct worker *draft_start_worker(struct draft *draft, bool second)
{
    static const char *const wanted[] = {"HOME=",       "PATH=",          "XDG_CONFIG_HOME=", "XDG_STATE_HOME=",
                                         "GIT_CONFIG_", "SSL_CERT_FILE=", "SSL_CERT_DIR=",    "CURL_CA_BUNDLE="};
    AUTO_STRINGS struct strings all = {0};
    AUTO_STRINGS struct strings variables = {0};
    process_environment(&all);
    for (size_t i = 0; i < all.count; i++)
        for (size_t known = 0; known < COUNT_OF(wanted); known++)
            if (string_starts(all.items[i], wanted[known]))
                strings_add(&variables, all.items[i]);
    return worker_start(draft->loop, &(struct worker_setup){.folder = draft->helpers,
                                                            .program = "holdfast-tree",
                                                            .name = "workspace",
                                                            .environment = &variables,
                                                            .notice = second ? draft_on_second_notice : draft_on_notice,
                                                            .lost = second ? draft_on_second_lost : draft_on_lost,
                                                            .context = draft});
}

static cJSON *draft_configure_order(const struct draft *draft, struct buf *fields)
{
    field_add_tagged(fields, TREE_POLICY, draft->setup.compiled_policy);
    field_add_tagged(fields, TREE_HIDE, draft->setup.compiled_hide);
    buf_append(fields, buf_view(&draft->findings));
    return json_copy(draft->configure);
}

/* A worker that cannot be set up again refuses every later order with the reason. */
static struct worker *draft_restart_worker(struct draft *draft, bool second)
{
    struct worker *worker = draft_start_worker(draft, second);
    for (size_t i = 0; i < draft->layout.root_count; i++)
        peer_attach_descriptor(worker_peer(worker), fcntl(draft->layout.roots[i].fd, F_DUPFD_CLOEXEC, 0));
    cJSON *reopen = message_new("reopen");
    json_set_bool(reopen, "repository", draft->layout.repository);
    worker_query(worker, reopen, buf_view(&draft->opened.body), NULL, NULL);
    AUTO_BUF struct buf fields = {0};
    cJSON *configure = draft_configure_order(draft, &fields);
    if (second)
        json_set_bool(configure, "live", false);
    worker_query(worker, configure, buf_view(&fields), NULL, NULL);
    return worker;
}

struct worker *draft_worker(struct draft *draft)
{
    if (draft->outdated && worker_is_idle(draft->worker))
        draft_on_lost(draft, &(struct error){ERROR_STALE, "the workspace process was replaced"});
    if (!draft->outdated && worker_is_idle(draft->second))
        worker_stop(&draft->second);
    if (!draft->worker)
        draft->worker = draft_restart_worker(draft, false);
    return draft->worker;
}

struct worker *draft_worker_for_reads(struct draft *draft)
{
    struct worker *first = draft_worker(draft);
    if (draft->outdated && !draft->second)
        draft->second = draft_restart_worker(draft, true);
    return draft->outdated ? draft->second : first;
}

struct order *draft_check_settings(struct draft *draft, const struct order_handlers *handlers, void *context)
{
    return worker_query(draft_worker_for_reads(draft), message_new("check_settings"), VIEW(""), handlers, context);
}

bool draft_await(struct draft *draft, struct message *reply, cJSON *query, struct view body, struct error *err)
{
    if (draft->worker || draft->configure)
        return worker_await(draft_worker(draft), reply, query, body, err);
    cJSON_Delete(query);
    return error_set(err, ERROR_FAILED, "%s", draft->loss.message);
}

struct draft *draft_new(struct loop *loop, const struct run_folders *folders)
{
    struct draft *draft = memory_new(1, sizeof *draft);
    *draft = (struct draft){.loop = loop, .folders = folders, .helpers = folders->helpers};
    draft->parts.steps = json_new_array();
    draft->worker = draft_start_worker(draft, false);
    return draft;
}

bool draft_open(struct draft *draft, const char *folder, struct error *err)
{
    if (!draft_await(draft, &draft->opened, message_new("open"), view_of(folder ? folder : "."), err))
        return false;
    return layout_decode(&draft->layout, &draft->layout_text, buf_view(&draft->opened.body),
                         json_true(draft->opened.json, "repository")) ||
           error_set(err, ERROR_FAILED, "the workspace process gave a malformed layout");
}

/* The worker finds these too, and the links to them. The gate does not depend on that. */
static void draft_deny_folder(struct draft *draft, const char *folder)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    layout_add_name(&draft->rules.own, &draft->layout, real);
    if (real && path_within(draft->layout.roots[0].path, real))
        strings_add(&draft->rules.own, "");
}

bool draft_configure(struct draft *draft, const struct draft_setup *setup, struct error *err)
{
    for (struct root *root = draft->layout.roots; root != END_OF(draft->layout.roots, draft->layout.root_count);
         root++) {
        root->fd = open(root->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (root->fd < 0)
            return error_errno(err, "cannot open the folder %s", root->path);
    }
    draft->setup = *setup;
    draft->configure = json_copy(setup->settings);
    json_set_string(draft->configure, "type", "configure");
    globs_read_compiled(&draft->hide, setup->compiled_hide);
    draft->rules = (struct path_rules){.policy = setup->policy,
                                       .tracked = &draft->tracked,
                                       .hide = json_true(setup->settings, "own_hide_list") ? &draft->hide : NULL};
    draft_deny_folder(draft, draft->folders->config);
    draft_deny_folder(draft, draft->folders->state);
    AUTO_BUF struct buf fields = {0};
    cJSON *order = draft_configure_order(draft, &fields);
    return draft_await(draft, &draft->parts.configured, order, buf_view(&fields), err);
}

void draft_close(struct draft **draft)
{
    AUTO_FREE struct draft *closing = *draft;
    if (!closing)
        return;
    *draft = NULL;
    worker_stop(&closing->worker);
    worker_stop(&closing->second);
    map_free(&closing->parts.published, NULL);
    cJSON_Delete(closing->parts.steps);
    for (size_t i = 0; i < closing->layout.root_count; i++)
        fd_close(&closing->layout.roots[i].fd);
    strings_free(&closing->layout_text);
    message_free(&closing->opened);
    message_free(&closing->parts.configured);
    globs_free(&closing->hide);
    path_rules_free(&closing->rules);
    map_free(&closing->tracked, NULL);
    buf_free(&closing->findings);
    cJSON_Delete(closing->head);
    cJSON_Delete(closing->configure);
}

void draft_use(struct draft *draft, const char *id, bool direct, bool live)
{
    json_set_string(draft->configure, "draft", id);
    json_set_bool(draft->configure, "direct", direct);
    json_set_bool(draft->configure, "live", live);
    cJSON *query = message_new("use_draft");
    json_copy_members(query, draft->configure, (const char *const[]){"draft", "direct", "live", NULL});
    draft_drop_second(draft);
    worker_query(draft_worker(draft), query, VIEW(""), NULL, NULL);
}

void draft_use_helpers(struct draft *draft, const char *helpers)
{
    draft->helpers = helpers;
}

bool draft_is_unsettled(const struct draft *draft)
{
    return json_true(draft->opened.json, "unsettled");
}

const struct layout *draft_layout(const struct draft *draft)
{
    return &draft->layout;
}

const struct path_rules *draft_rules(const struct draft *draft)
{
    return &draft->rules;
}

struct draft_parts *draft_parts(struct draft *draft)
{
    return &draft->parts;
}

bool draft_take_place(const struct draft *draft, struct place *place, const char *path, const struct message *reply,
                      const struct error *failure, struct error *err)
{
    struct view fields = buf_view(&reply->body);
    if (!failure)
        return place_decode(place, reply->json, &fields, &draft->layout) ||
               error_set(err, ERROR_FAILED, "the workspace process gave a malformed place");
    if (failure->kind != ERROR_DENIED)
        return error_set(err, failure->kind, "%s", failure->message);
    *place = (struct place){.root = ROOT_OUTSIDE, .name = string_copy(path)};
    return true;
}
