#include "sandbox/tree/context/attachments.h"

#include "core/base/encoding.h"
#include "core/base/utf8.h"
#include "core/proto/fields.h"
#include "core/proto/quotation.h"
#include "sandbox/tree/context/skill_files.h"
#include "sandbox/tree/reads/places.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"
#include "sandbox/tree/workspace/resolve.h"

#include <string.h>

enum { MAX_NAMES = 500 };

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

void attachments_reply(struct task *task, cJSON *reply, struct view bytes, const cJSON *arguments)
{
    if (!json_true(arguments, "any_bytes") && !encoding_is_utf16(bytes) && view_find_byte(bytes, 0) != NOT_FOUND) {
        task_reply(task, &(struct error){ERROR_INVALID, "it is a binary file"}, reply, VIEW(""));
        return;
    }
    AUTO_BUF struct buf decoded = {0};
    AUTO_BUF struct buf description = {0};
    struct error err;
    if (!quotation_decode(&decoded, bytes, &err))
        json_set_string(json_set(reply, "fields", json_new_object()), "damage", err.message);
    const char *skill = json_string(arguments, "describe");
    if (skill && !skill_describe(&description, skill, buf_view(&decoded), &err)) {
        task_reply(task, &err, reply, VIEW(""));
        return;
    }
    struct view text = buf_view(skill ? &description : &decoded);
    json_set_integer(reply, "hidden", attachments_count_hidden(text));
    task_reply(task, NULL, reply, text);
}

static void attachments_list_folder(struct tree *tree, struct task *task, const struct place *folder)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    struct error err;
    bool listed = workspace_entries(tree->workspace, &names, folder, &err);
    strings_sort(&names);
    for (size_t i = 0; listed && i < size_min(names.count, MAX_NAMES); i++) {
        AUTO_FREE char *path = string_format("./%s/%s", folder->name, names.items[i]);
        AUTO_PLACE struct place place = {0};
        if (!string_equal(names.items[i], ".git") && workspace_resolve(tree->workspace, &place, path, false, &err) &&
            workspace_may_read(tree->workspace, &tree->rules, place.name, place.folder))
            buf_format(&text, "%s%s\n", place.name, place.folder ? "/" : "");
    }
    if (names.count > MAX_NAMES)
        buf_append_string(&text, "[and more]\n");
    task_reply(task, listed ? NULL : &err, NULL, buf_view(&text));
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
    if (place.folder)
        attachments_list_folder(tree, task, &place);
    else if (workspace_read(tree->workspace, &reading, &place, 1, &tree->rules, &err))
        attachments_reply(task, json_new_object(), buf_view(&reading.bytes), json_get(order->json, "arguments"));
    else
        task_reply(task, &err, NULL, VIEW(""));
    buf_free(&reading.bytes);
}

static void attachments_find_instructions(void *context, struct task *task, struct message *order)
{
    AUTO_PLACE struct place place = {0};
    if (places_find(context, &place, buf_string(&order->body), NODE_FILE))
        places_reply(context, task, &place, NULL);
    else
        task_reply(task, &(struct error){ERROR_NOT_FOUND, "there is no such instruction file"}, NULL, VIEW(""));
}

/* Ends the task and returns true if `word` names something that exists, or leads out of the workspace. */
static bool attachments_try_path(struct tree *tree, struct task *task, struct view word)
{
    AUTO_FREE char *path = view_copy(word);
    AUTO_PLACE struct place place = {0};
    struct node node = {0};
    struct error err;
    if (workspace_resolve(tree->workspace, &place, path, true, &err)) {
        if (!workspace_examine(tree->workspace, &node, &place, &err) || node.kind == NODE_ABSENT)
            return false;
        places_reply(tree, task, &place, NULL);
        return true;
    }
    if (err.kind != ERROR_DENIED)
        return false;
    cJSON *reply = json_new_object();
    json_set_view(reply, "path", word);
    task_reply(task, &err, reply, VIEW(""));
    return true;
}

/* From the starting folder, where the person is, or else from the root. */
static bool attachments_try_word(struct tree *tree, struct task *task, struct view word)
{
    AUTO_FREE char *near = string_format("%s/%.*s", tree->layout->start, VIEW_ARGS(word));
    bool relative = *tree->layout->start && !view_starts(word, "/");
    return word.len &&
           ((relative && attachments_try_path(tree, task, view_of(near))) || attachments_try_path(tree, task, word));
}

/* The body follows the @. A name with spaces is in quotes, and the sentence's punctuation is no part of a name. */
static void attachments_find_mention(void *context, struct task *task, struct message *order)
{
    const char *text = buf_string(&order->body);
    bool quoted = *text == '"';
    struct view word = {text + quoted, strcspn(text + quoted, quoted ? "\"\n" : " \t\r\n")};
    struct view bare = word;
    while (!quoted && bare.len && strchr(".,;:!?)]'\"", bare.data[bare.len - 1]))
        bare.len--;
    if (!attachments_try_word(context, task, word) &&
        !(bare.len < word.len && attachments_try_word(context, task, bare)))
        task_reply(task, &(struct error){ERROR_NOT_FOUND, "the mention names nothing"}, NULL, VIEW(""));
}

const struct service_entry attachments_orders[] = {
    {"find_instructions", attachments_find_instructions, false},
    {"find_mention", attachments_find_mention, false},
    {"attach", attachments_read, true},
    {0},
};
