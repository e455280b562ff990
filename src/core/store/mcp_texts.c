/* The texts that are shown, hashed and kept. What the person reads is the very thing that is pinned. */
#include "core/store/mcp_expand.h"
#include "core/store/mcp_pins.h"

#include <stdlib.h>
#include <string.h>

/* Indenting stops here, so that nesting cannot multiply a definition's size. */
enum { DEEPEST_INDENT = 8 };

static void texts_write_word(struct buf *out, const char *word)
{
    static const char plain[] = MCP_LETTERS_AND_DIGITS "-_./:=@+,%?&${}~";
    buf_append_byte(out, ' ');
    if (*word && !word[strspn(word, plain)])
        buf_append_string(out, word);
    else
        json_quote(out, view_of(word));
}

static void texts_write_line(struct buf *out, const char *label, char *const *words, size_t count)
{
    buf_format(out, "%s:%s", label, count ? "" : " (none)");
    for (size_t i = 0; i < count; i++)
        texts_write_word(out, words[i]);
    buf_append_byte(out, '\n');
}

void mcp_launch_write(struct buf *out, const struct mcp_server *server)
{
    if (server->url)
        texts_write_line(out, "url", &server->url, 1);
    else
        texts_write_line(out, "command", server->arguments.items, server->arguments.count);
    if (server->folder)
        texts_write_line(out, "folder", &server->folder, 1);
    for (size_t i = 0; i < server->headers.count; i++)
        texts_write_line(out, "header", &server->headers.items[i], 1);
    for (size_t i = 0; i < server->variables.count; i++)
        texts_write_line(out, "sets", &server->variables.items[i], 1);
    AUTO_STRINGS struct strings names = {0};
    mcp_references_list(&names, server);
    texts_write_line(out, "gets your variables", names.items, names.count);
    if (server->url)
        return;
    texts_write_line(out, "hosts", server->hosts.items, server->hosts.count);
    buf_format(out, "workspace: %s\n", server->writes ? "read and write, unreviewed" : "read-only");
}

struct digest mcp_launch_hash(const struct mcp_server *server)
{
    AUTO_BUF struct buf text = {0};
    mcp_launch_write(&text, server);
    return digest_of(buf_view(&text));
}

struct member {
    char *key; /* quoted; NULL in a list */
    struct view value;
};

static void texts_write_string(struct buf *out, struct view raw)
{
    AUTO_BUF struct buf text = {0};
    json_unquote(&text, raw);
    json_quote(out, buf_view(&text));
}

static int texts_by_key(const void *left, const void *right)
{
    return strcmp(((const struct member *)left)->key, ((const struct member *)right)->key);
}

static void texts_start_line(struct buf *out, size_t depth)
{
    buf_format(out, "\n%*s", (int)(2 * size_min(depth, DEEPEST_INDENT)), "");
}

/* NOLINTNEXTLINE(misc-no-recursion): validated JSON nests JSON_MAX_DEPTH deep at most. */
static void texts_write_value(struct buf *out, struct view value, size_t depth)
{
    bool object = view_starts(value, "{");
    if (!object && !view_starts(value, "[")) {
        if (view_starts(value, "\""))
            texts_write_string(out, value);
        else
            buf_append(out, value);
        return;
    }
    AUTO_FREE struct member *members = NULL;
    size_t count = 0;
    struct json_cursor cursor = json_cursor_of(value);
    for (struct view key = {0}, item; json_cursor_next(&cursor, &key, &item);) {
        struct buf quoted = {0};
        if (object)
            texts_write_string(&quoted, key);
        *ARRAY_PUSH(members, count) = (struct member){quoted.data, item};
    }
    if (object && count)
        qsort(members, count, sizeof *members, texts_by_key);
    buf_append_byte(out, object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        buf_append_string(out, i == 0 ? "" : object ? "," : ", ");
        if (object) {
            texts_start_line(out, depth + 1);
            buf_format(out, "%s: ", members[i].key);
        }
        texts_write_value(out, members[i].value, depth + object);
        free(members[i].key);
    }
    if (object && count)
        texts_start_line(out, depth);
    buf_append_byte(out, object ? '}' : ']');
}

void mcp_definition_write(struct buf *out, struct view definition)
{
    texts_write_value(out, view_trim(definition), 0);
}
