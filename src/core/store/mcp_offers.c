#include "core/store/mcp_offers.h"

#include "core/base/json_raw.h"
#include "core/proto/effect.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TOOLS = 512, MAX_LABEL = 64, LABEL_DIGEST = 8, MAX_NAMED = 8 };

/* One tool of a listing. */
struct listed_tool {
    struct view definition;
    struct buf name;
    struct buf text; /* as mcp_definition_write gives it */
    struct buf flaw; /* why it cannot be offered, if it is flawed */
    bool flawed;
};

static void offers_free_tool(struct listed_tool *tool)
{
    buf_free(&tool->name);
    buf_free(&tool->text);
    buf_free(&tool->flaw);
    *tool = (struct listed_tool){0};
}

/* Passes over a tool in which masking has made two keys alike. */
static bool offers_next_tool(struct listed_tool *tool, struct json_cursor *cursor)
{
    for (struct view item; json_cursor_next(cursor, NULL, &item);) {
        offers_free_tool(tool);
        if (!json_validate(item, NULL))
            continue;
        tool->definition = json_raw_member(item, "tool");
        if (!json_unquote(&tool->name, json_raw_member(tool->definition, "name")))
            continue;
        tool->flawed = json_unquote(&tool->flaw, json_raw_member(item, "flaw"));
        mcp_definition_write(&tool->text, tool->definition);
        return true;
    }
    return false;
}

void mcp_offers_list_texts(struct strings *texts, struct view listing)
{
    CLEANUP(offers_free_tool) struct listed_tool tool = {0};
    struct json_cursor cursor = json_cursor_of(listing);
    for (size_t i = 0; i < MAX_TOOLS && offers_next_tool(&tool, &cursor); i++)
        strings_add(texts, buf_string(&tool.text));
}

char *mcp_offers_label(const char *server, const char *tool)
{
    struct buf label = {0};
    buf_format(&label, MCP_TOOL_PREFIX "%s__%s", server, tool);
    struct digest whole = digest_of(buf_view(&label));
    for (size_t i = 0; i < label.len; i++)
        if (!strchr(MCP_LETTERS_AND_DIGITS "_-", label.data[i]))
            label.data[i] = '_';
    if (label.len > MAX_LABEL) {
        buf_truncate(&label, MAX_LABEL - LABEL_DIGEST - 1);
        buf_format(&label, "_%.*s", LABEL_DIGEST, whole.hex);
    }
    return buf_take(&label);
}

cJSON *mcp_offers_warn(cJSON *reply, char *text, const char *layer, const char *rule)
{
    AUTO_FREE char *owned = text;
    cJSON *warning = json_set(json_array(reply, "warnings"), NULL, json_new_object());
    json_set_view(warning, "text", view_of(owned));
    json_set_string(warning, "layer", layer);
    json_set_string(warning, "rule", rule);
    return warning;
}

/* A label begins with its server's whole name, so only two tools of one server can have the same. */
static void offers_add(cJSON *reply, const struct mcp_server *server, const struct listed_tool *tool)
{
    const char *name = buf_string(&tool->name);
    AUTO_FREE char *label = mcp_offers_label(server->name, name);
    cJSON *offers = json_get(reply, "offers");
    if (json_get(offers, label)) {
        char *text = string_format("A second MCP tool named %s is withheld.", label);
        json_set_string(mcp_offers_warn(reply, text, "built-in", "another tool has that name"), "tool", label);
        return;
    }
    if (tool->flawed) {
        char *text = string_format("The MCP tool %s is withheld: %.200s.", label, buf_string(&tool->flaw));
        json_set_string(mcp_offers_warn(reply, text, "built-in", "form of a tool's definition"), "tool", label);
        return;
    }
    cJSON *offer = json_set(offers, label, json_new_object());
    json_set_string(offer, "label", label);
    json_set_string(offer, "name", name);
    json_set_view(offer, "definition", tool->definition);
    json_set_string(offer, "pin", digest_of(buf_view(&tool->text)).hex);
    json_set_bool(offer, "allowed", strings_contain(&server->allow, name));
}

/* So the model's list is the same in whatever order the server gives it. */
static void offers_sort(cJSON *offers)
{
    AUTO_STRINGS struct strings labels = {0};
    for (const cJSON *offer = offers->child; offer; offer = offer->next)
        strings_add(&labels, offer->string);
    strings_sort(&labels);
    for (size_t i = 0; i < labels.count; i++)
        json_set(offers, labels.items[i], cJSON_DetachItemFromObjectCaseSensitive(offers, labels.items[i]));
}

/* Offers the tools that are pinned, and tells of the others in the event `ready`. */
static void offers_match(cJSON *reply, cJSON *ready, const struct mcp_subject *subject)
{
    CLEANUP(offers_free_tool) struct listed_tool tool = {0};
    AUTO_BUF struct buf names = {0};
    int64_t withheld = 0;
    struct json_cursor cursor = json_cursor_of(subject->facts->listing);
    for (size_t i = 0; i < MAX_TOOLS && offers_next_tool(&tool, &cursor); i++) {
        if (strings_contain(&subject->pin.definitions, buf_string(&tool.text)))
            offers_add(reply, subject->server, &tool);
        else if (++withheld <= MAX_NAMED)
            buf_format(&names, "%s%.64s", withheld > 1 ? ", " : "", buf_string(&tool.name));
    }
    offers_sort(json_get(reply, "offers"));
    json_set_integer(ready, "withheld", withheld);
    if (!withheld)
        return;
    AUTO_FREE char *remedy = mcp_subject_remedy(subject);
    AUTO_FREE char *detail = string_format(
        "the MCP server %s has tools that are new or changed since its approval, and withheld: %s%s. See the "
        "difference with %s",
        subject->server->name, buf_string(&names), withheld > MAX_NAMED ? " and more" : "", remedy);
    json_set_view(ready, "detail", view_of(detail));
}

/* Whoever disabled a server knows, and gets no warning. */
static void offers_warn_of_withheld(cJSON *reply, const cJSON *ready, const struct mcp_subject *subject)
{
    const cJSON *blocked = json_get(subject->declared, "blocked");
    const char *rule = json_string(blocked, "rule");
    if (subject->standing == MCP_UNAPPROVED)
        rule = "the server is not approved";
    else if (subject->standing == MCP_CHANGED)
        rule = "the server's launch changed since its approval";
    else if (json_integer(ready, "withheld", 0))
        rule = "new or changed tools are withheld";
    if (rule)
        mcp_offers_warn(reply, string_copy(json_text(ready, "detail")),
                        blocked ? json_text(blocked, "layer") : "built-in", rule);
}

void mcp_offers_assess(cJSON *reply, const struct mcp_subject *subject, bool in_review)
{
    json_set(reply, "offers", json_new_object());
    json_set(reply, "warnings", json_new_array());
    cJSON *events = json_set(reply, "events", json_new_object());
    json_set(events, "idle", mcp_subject_describe(subject, NULL));
    json_set(events, "starting", mcp_subject_describe(subject, "starting"));
    json_set(events, "failed", mcp_subject_describe(subject, "failed"));
    cJSON *ready = json_set(events, "ready", mcp_subject_describe(subject, "ready"));
    if (subject->standing == MCP_APPROVED && subject->facts->listing.len)
        offers_match(reply, ready, subject);
    if (!in_review)
        offers_warn_of_withheld(reply, ready, subject);
}
