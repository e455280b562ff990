#include "sandbox/tree/context/attachments.h"

#include "core/base/encoding.h"
#include "core/base/escape.h"
#include "core/proto/fields.h"
#include "core/proto/quotation.h"
#include "sandbox/tree/context/skill_files.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

#include <string.h>

enum { MAX_NAMES = 500, MAX_DESCRIPTION = 1024 /* characters */ };

/* Those that the screen would escape, so a joiner within an emoji does not count. */
static int64_t attachments_count_hidden(struct view text)
{
    int64_t count = 0;
    AUTO_BUF struct buf shown = {0};
    for (struct view line; view_split(&text, '\n', &line);) {
        line.len -= view_ends(line, "\r");
        buf_truncate(&shown, 0);
        utf8_escape(&shown, line, ESCAPE_TEXT);
        /* Each escape adds one backslash. */
        count += (int64_t)(view_count_byte(buf_view(&shown), '\\') - view_count_byte(line, '\\'));
    }
    return count;
}

/* The length of the part of a description that the model is given. */
static size_t attachments_measure_description(struct view text)
{
    size_t length = 0;
    uint32_t code = 0;
    for (size_t count = 0; count < MAX_DESCRIPTION && length < text.len; count++)
        length += utf8_decode(view_from(text, length), &code);
    return length;
}

void attachments_reply(struct task *task, cJSON *reply, struct view bytes, const cJSON *request)
{
    bool is_root_instructions = json_is(request, "type", "instructions") && !strchr(json_text(request, "path"), '/');
    if (!is_root_instructions && !encoding_is_utf16(bytes) && view_find_byte(bytes, 0) != NOT_FOUND) {
        task_reply(task, &(struct error){ERROR_INVALID, "it is a binary file"}, reply, VIEW(""));
        return;
    }
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf description = {0};
    struct error err;
    if (!quotation_decode(&text, bytes, &err))
        json_set_string(json_get(reply, "fields"), "damage", err.message);
    if (!json_is(request, "type", "skill_offer")) {
        json_set_integer(reply, "hidden", attachments_count_hidden(buf_view(&text)));
        task_reply(task, NULL, reply, buf_view(&text));
        return;
    }
    bool valid = skill_describe(&description, json_text(request, "name"), buf_view(&text), &err);
    size_t length = attachments_measure_description(buf_view(&description));
    json_set_integer(reply, "keep", (int64_t)length);
    json_set_integer(reply, "hidden", attachments_count_hidden(view_slice(buf_view(&description), 0, length)));
    task_reply(task, valid ? NULL : &err, reply, buf_view(&description));
}

static void attachments_list_folder(struct tree *tree, struct task *task, cJSON *reply, const struct place *folder)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    struct error err;
    bool listed = workspace_entries(&tree->view, &names, folder, &err);
    strings_sort(&names);
    for (size_t i = 0; listed && i < size_min(names.count, MAX_NAMES); i++) {
        AUTO_FREE char *path = string_format("./%s/%s", folder->name, names.items[i]);
        AUTO_PLACE struct place place = {0};
        if (!string_equal(names.items[i], ".git") && workspace_resolve(&tree->view, &place, path, false, &err) &&
            workspace_may_read(tree->workspace, &tree->rules, place.name, place.folder))
            buf_format(&text, "%s%s\n", place.name, place.folder ? "/" : "");
    }
    if (names.count > MAX_NAMES)
        buf_append_string(&text, "[and more]\n");
    task_reply(task, listed ? NULL : &err, reply, buf_view(&text));
}

static void attachments_read(void *context, struct task *task, struct message *order)
{
    struct tree *tree = context;
    AUTO_PLACE struct place place = {0};
    struct view rest;
    if (!places_take(tree, task, order, &place, &rest))
        return;
    struct reading reading = {0};
    struct error err;
    const cJSON *request = json_get(order->json, "arguments");
    cJSON *reply = json_new_object();
    cJSON *fields = places_note_seen(reply, &place);
    if (!json_is(request, "type", "mention"))
        cJSON_DeleteItemFromObjectCaseSensitive(fields, "paths");
    json_set_view(fields, "path", view_of(place.name));
    if (place.folder)
        attachments_list_folder(tree, task, reply, &place);
    else if (workspace_read(&tree->view, &reading, &place, 1, &tree->rules, &err))
        attachments_reply(task, reply, buf_view(&reading.bytes), request);
    else
        task_reply(task, &err, reply, VIEW(""));
    buf_free(&reading.bytes);
}

static void attachments_find_instructions(void *context, struct task *task, struct message *order)
{
    AUTO_FREE char *rooted = string_format("/%s", buf_string(&order->body));
    bool named = view_ends(view_of(rooted), "/AGENTS.md") || view_ends(view_of(rooted), "/CLAUDE.md");
    AUTO_PLACE struct place place = {0};
    if (!named || !places_find(context, &place, buf_string(&order->body), NODE_FILE)) {
        task_reply(task, &(struct error){ERROR_NOT_FOUND, "there is no such instruction file"}, NULL, VIEW(""));
        return;
    }
    cJSON *reply = json_new_object();
    json_set_view(reply, "path", view_of(place.name));
    places_reply(context, task, &place, reply);
}

struct mention {
    struct tree *tree;
    struct task *task;
    bool attach; /* otherwise the agent is told only what it names */
};

static void attachments_name_mention(struct task *task, const char *name, bool folder)
{
    cJSON *reply = json_new_object();
    cJSON *fields = json_set(reply, "fields", json_new_object());
    json_set_bool(reply, "final", true);
    json_set_view(fields, "path", view_of(*name ? name : "."));
    json_set_bool(fields, "folder", folder);
    task_reply(task, NULL, reply, VIEW(""));
}

/* Ends the task and returns true if `word` names something that exists, or leads out of the workspace. */
static bool attachments_try_path(const struct mention *mention, struct view word)
{
    struct tree *tree = mention->tree;
    AUTO_FREE char *path = view_copy(word);
    AUTO_PLACE struct place place = {0};
    struct node node = {0};
    struct error err;
    bool inside = workspace_resolve(&tree->view, &place, path, true, &err);
    if (!inside && err.kind != ERROR_DENIED)
        return false;
    if (inside && (!workspace_examine(&tree->view, &node, &place, &err) || node.kind == NODE_ABSENT))
        return false;
    if (!mention->attach) {
        attachments_name_mention(mention->task, inside ? place.name : path, place.folder);
    } else if (inside) {
        places_reply(mention->tree, mention->task, &place, NULL);
    } else {
        cJSON *reply = json_new_object();
        json_set_view(reply, "path", word);
        task_reply(mention->task, &err, reply, VIEW(""));
    }
    return true;
}

/* From the starting folder, where the person is, or else from the root. */
static bool attachments_try_word(const struct mention *mention, struct view word)
{
    const char *start = mention->tree->layout->start;
    AUTO_FREE char *near = string_format("%s/%.*s", start, VIEW_ARGS(word));
    bool relative = *start && !view_starts(word, "/");
    return word.len &&
           ((relative && attachments_try_path(mention, view_of(near))) || attachments_try_path(mention, word));
}

/* The body follows the @. A name with spaces is in quotes, and the sentence's punctuation is no part of a name. */
static void attachments_find_mention(void *context, struct task *task, struct message *order)
{
    const char *text = buf_string(&order->body);
    const struct mention mention = {context, task, json_true(json_get(order->json, "arguments"), "attach")};
    bool quoted = *text == '"';
    struct view word = {text + quoted, strcspn(text + quoted, quoted ? "\"\n" : " \t\r\n")};
    struct view bare = word;
    while (!quoted && bare.len && strchr(".,;:!?)]'\"", bare.data[bare.len - 1]))
        bare.len--;
    if (!attachments_try_word(&mention, word) && !(bare.len < word.len && attachments_try_word(&mention, bare)))
        task_reply(task, &(struct error){ERROR_NOT_FOUND, "the mention names nothing"}, NULL, VIEW(""));
}

const struct service_entry attachments_orders[] = {
    {"find_instructions", attachments_find_instructions, false},
    {"find_mention", attachments_find_mention, false},
    {"attach", attachments_read, true},
    {0},
};
