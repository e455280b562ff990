#include "sandbox/tree/draft/revision.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "sandbox/tree/workspace/change.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FLAG_AUTHORED = 1, FLAG_UNBASED = 2, FLAG_LEFT = 4, FLAG_TYPED = 8 };

/* The words of one line, and whether all that were taken so far were sound. */
struct words {
    struct view rest;
    bool sound;
};

struct revision revision_new(const char *kind)
{
    struct revision revision = {.facts = json_new_object()};
    json_set_string(revision.facts, "kind", kind);
    return revision;
}

void revision_free(struct revision *revision)
{
    for (size_t i = 0; i < revision->count; i++) {
        free(revision->items[i].name);
        free(revision->items[i].object);
        free(revision->items[i].former);
        free(revision->items[i].held.attributes);
    }
    free(revision->items);
    json_free_variable(&revision->facts);
    *revision = (struct revision){0};
}

struct revision_item *revision_add(struct revision *revision, const char *name, const struct held *held,
                                   enum layer_edit edit)
{
    struct revision_item added = {.name = string_copy(name), .edit = edit};
    if (held) {
        added.held = *held;
        added.held.attributes = string_copy(held->attributes);
    }
    struct revision_item *item = ARRAY_PUSH(revision->items, revision->count);
    *item = added;
    return item;
}

bool revision_has(const struct revision *revision, const char *name)
{
    for (size_t i = 0; i < revision->count; i++)
        if (string_equal(revision->items[i].name, name))
            return true;
    return false;
}

void revision_mention(struct revision *revision, const char *name, const struct held *held)
{
    if (!revision_has(revision, name))
        revision_add(revision, name, held, LAYER_KEEP);
}

struct former *former_copy(const struct former *former)
{
    struct former *copy = former ? memory_new(1, sizeof *copy) : NULL;
    if (copy)
        *copy = *former;
    return copy;
}

bool revision_item_displaces(const struct revision_item *item)
{
    bool makes_folder = item->edit == LAYER_FOLDER || item->edit == LAYER_OPAQUE || item->edit == LAYER_MODE;
    return item->was && item->edit != LAYER_KEEP && !(makes_folder && S_ISDIR(item->was));
}

bool held_is_pending(const struct held *held)
{
    return held->kind == HELD_SOURCE && (held->unbased || !node_same(&held->base, &held->now));
}

/* A word is never empty and holds no space, so text is in base 64 after a mark, and NULL is a dash. */
static void revision_write_text(struct buf *out, const char *text)
{
    buf_append_string(out, text ? " =" : " -");
    base64_encode(out, view_of(text));
}

static void revision_write_node(struct buf *out, const struct node *node)
{
    buf_format(out, " %d %u %" PRIu64 " %" PRIu64 " %d %" PRIu64 " %s", (int)node->kind, node->mode, node->size,
               node->identity, node->compiled, (uint64_t)node->modified_ns,
               node->digest.hex[0] ? node->digest.hex : "-");
}

static void revision_write_item(struct buf *out, const struct revision_item *item)
{
    const struct held *held = &item->held;
    buf_format(out, "%c %u %u", (char)item->edit, item->mode, item->was);
    revision_write_text(out, item->name);
    revision_write_text(out, item->object);
    buf_format(out, " %d", (int)held->kind);
    if (held->kind != HELD_NONE) {
        buf_format(out, " %d %" PRIu64,
                   held->authored * FLAG_AUTHORED | held->unbased * FLAG_UNBASED | held->left * FLAG_LEFT |
                       held->typed * FLAG_TYPED,
                   (uint64_t)held->since_ns);
        revision_write_node(out, &held->base);
        revision_write_node(out, &held->now);
        revision_write_text(out, held->attributes);
    }
    if (item->former) {
        buf_format(out, " %d", item->former->authored * FLAG_AUTHORED);
        revision_write_node(out, &item->former->base);
        revision_write_node(out, &item->former->now);
    }
    buf_append_byte(out, '\n');
}

void revision_write(struct buf *out, const struct revision *revision)
{
    buf_format(out, "revision %" PRId64 " %zu ", revision->serial, revision->count);
    json_write(out, revision->facts);
    buf_append_byte(out, '\n');
    for (size_t i = 0; i < revision->count; i++)
        revision_write_item(out, &revision->items[i]);
    buf_append_string(out, "commit\n");
}

static struct view revision_take_word(struct words *words)
{
    struct view word = {0};
    words->sound &= view_split(&words->rest, ' ', &word);
    return word;
}

static uint64_t revision_take_number(struct words *words, uint64_t most)
{
    uint64_t number = 0;
    words->sound &= view_to_number(revision_take_word(words), &number) && number <= most;
    return words->sound ? number : 0;
}

static char *revision_take_text(struct words *words)
{
    struct view word = revision_take_word(words);
    AUTO_BUF struct buf text = {0};
    if (view_is(word, "-"))
        return NULL;
    words->sound &= view_starts(word, "=") && base64_decode(&text, view_from(word, 1));
    return buf_take(&text);
}

static struct node revision_take_node(struct words *words)
{
    struct node node = {0};
    node.kind = (enum node_kind)revision_take_number(words, NODE_FOLDER);
    node.mode = (unsigned)revision_take_number(words, 07777);
    node.size = revision_take_number(words, UINT64_MAX);
    node.identity = revision_take_number(words, UINT64_MAX);
    node.compiled = revision_take_number(words, 1);
    node.modified_ns = (int64_t)revision_take_number(words, UINT64_MAX);
    AUTO_FREE char *digest = view_copy(revision_take_word(words));
    words->sound &= string_equal(digest, "-") || digest_parse(&node.digest, digest);
    return node;
}

bool revision_is_plain_name(const char *name)
{
    struct view rest = view_of(name);
    for (struct view part; view_split(&rest, '/', &part);)
        if (!part.len || view_is(part, ".") || view_is(part, ".."))
            return false;
    return name && *name;
}

static bool revision_read_item(struct revision_item *item, struct view line)
{
    struct words words = {line, true};
    struct view letter = revision_take_word(&words);
    if (letter.len != 1 || view_find_byte(VIEW("knwfomi"), letter.data[0]) == NOT_FOUND)
        return false;
    struct held *held = &item->held;
    item->edit = (enum layer_edit)letter.data[0];
    item->mode = (unsigned)revision_take_number(&words, 07777);
    item->was = (unsigned)revision_take_number(&words, UINT16_MAX);
    item->name = revision_take_text(&words);
    item->object = revision_take_text(&words);
    held->kind = (enum held_kind)revision_take_number(&words, HELD_OUTPUT);
    if (held->kind != HELD_NONE) {
        uint64_t flags = revision_take_number(&words, FLAG_AUTHORED | FLAG_UNBASED | FLAG_LEFT | FLAG_TYPED);
        held->authored = flags & FLAG_AUTHORED;
        held->unbased = flags & FLAG_UNBASED;
        held->left = flags & FLAG_LEFT;
        held->typed = flags & FLAG_TYPED;
        held->since_ns = (int64_t)revision_take_number(&words, UINT64_MAX);
        held->base = revision_take_node(&words);
        held->now = revision_take_node(&words);
        held->attributes = revision_take_text(&words);
    }
    if (words.rest.len) {
        item->former = memory_new(1, sizeof *item->former);
        item->former->authored = revision_take_number(&words, FLAG_AUTHORED);
        item->former->base = revision_take_node(&words);
        item->former->now = revision_take_node(&words);
    }
    return words.sound && !words.rest.len && revision_is_plain_name(item->name) &&
           (item->edit != LAYER_OBJECT || revision_is_plain_name(item->object));
}

bool revision_read(struct revision *revision, struct view *text)
{
    static const char end_mark[] = "\ncommit\n";
    size_t end = view_find(*text, VIEW("\ncommit\n"));
    *revision = (struct revision){0};
    if (end == NOT_FOUND)
        return true;
    struct view lines = view_slice(*text, 0, end);
    struct words head = {.sound = true};
    *text = view_from(*text, end + strlen(end_mark));
    if (!view_split(&lines, '\n', &head.rest) || !view_is(revision_take_word(&head), "revision"))
        return false;
    revision->serial = (int64_t)revision_take_number(&head, INT64_MAX);
    uint64_t count = revision_take_number(&head, UINT64_MAX);
    if (!head.sound || !revision->serial || !json_parse_object(&revision->facts, head.rest, NULL))
        return false;
    for (struct view line; view_split(&lines, '\n', &line);)
        if (!revision_read_item(ARRAY_PUSH(revision->items, revision->count), line))
            return false;
    return revision->count == count;
}
