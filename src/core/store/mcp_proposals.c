#include "core/store/mcp_proposals.h"

#include "core/base/json_raw.h"
#include "core/store/mcp_offers.h"

#include <stdlib.h>
#include <string.h>

#define MAX_SHOWN MIB(4)

void mcp_proposal_describe_change(cJSON *event, const char *name, bool from_repository, const char *change,
                                  const char *launch)
{
    json_set_string(event, "name", name);
    json_set_string(event, "source", from_repository ? "repository" : "user");
    json_set_string(event, "change", change);
    json_set_string(event, "launch", launch);
}

/* Proposes the subject's pin as it is now. Takes `items`, which show it. */
static void proposals_add(cJSON *reply, const struct mcp_subject *subject, cJSON *items, const char *meaning)
{
    const struct mcp_server *server = subject->server;
    const struct mcp_pin *proposed = &subject->pin;
    cJSON *request = json_set(reply, "request", json_new_object());
    json_set(request, "pinned", items);
    if (server->from_repository)
        json_set_string(request, "warning",
                        "This server comes from the repository's " MCP_REPOSITORY_FILE ", not from your config. Its "
                        "name is the repository's own choice, even if your policy lists that name.");
    json_set_string(request, "once", meaning);
    cJSON *event = json_set(reply, "event", json_new_object());
    mcp_proposal_describe_change(event, server->name, server->from_repository, proposed->listed ? "tools" : "launch",
                                 proposed->launch.hex);
    json_set_string(event, "pin", mcp_pin_hash(proposed).hex);
    cJSON *pin = json_set(reply, "pin", json_new_object());
    json_set_string(pin, "launch", proposed->launch_text);
    json_set_bool(pin, "listed", proposed->listed);
    json_set_strings(pin, "tools", &proposed->definitions);
}

bool mcp_proposal_save(const struct mcp_subject *subject, const cJSON *pin, struct error *err)
{
    AUTO_MCP_PIN struct mcp_pin approved = {.launch_text = string_copy(json_text(pin, "launch")),
                                            .listed = json_true(pin, "listed")};
    json_strings(&approved.definitions, pin, "tools");
    return mcp_pin_save(&approved, &subject->facts->query->store->folders, subject->facts->root, subject->server, err);
}

static cJSON *proposals_add_item(cJSON *items, const char *title, const char *before, const char *after)
{
    cJSON *item = json_set(items, NULL, json_new_object());
    json_set_view(item, "title", view_of(title));
    json_set_string(item, "before", before);
    json_set_string(item, "after", after);
    return item;
}

/* A server that policy blocks is proposed too, so that the judge refuses it and that is recorded. */
bool mcp_propose_launch(cJSON *reply, struct mcp_subject *subject, struct error *err)
{
    if (subject->standing == MCP_DISABLED)
        return error_set(err, subject->why.kind, "%s", subject->why.message);
    if (subject->standing == MCP_APPROVED)
        return true;
    struct mcp_pin *pin = &subject->pin;
    AUTO_FREE char *before = pin->launch_text;
    struct buf text = {0};
    mcp_launch_write(&text, subject->server);
    pin->launch = digest_of(buf_view(&text));
    pin->launch_text = buf_take(&text);
    pin->listed = false;
    cJSON *items = json_new_array();
    cJSON *item = proposals_add_item(items, before ? "Changed launch" : "Launch", before, pin->launch_text);
    json_set_bool(item, "whole", true);
    proposals_add(reply, subject, items, "starts it, now and in later runs. Its tools are shown next.");
    return true;
}

static void proposals_list_names(struct strings *names, const struct strings *definitions)
{
    for (size_t i = 0; i < definitions->count; i++) {
        AUTO_BUF struct buf name = {0};
        json_unquote(&name, json_raw_member(view_of(definitions->items[i]), "name"));
        strings_add(names, buf_string(&name));
    }
}

static cJSON *proposals_list_differences(const struct strings *before, const struct strings *after)
{
    AUTO_STRINGS struct strings old_names = {0};
    AUTO_STRINGS struct strings new_names = {0};
    proposals_list_names(&old_names, before);
    proposals_list_names(&new_names, after);
    cJSON *items = json_new_array();
    for (size_t i = 0; i < after->count; i++) {
        if (strings_contain(before, after->items[i]))
            continue;
        const char *earlier = NULL;
        for (size_t j = 0; !earlier && j < before->count; j++)
            if (string_equal(old_names.items[j], new_names.items[i]))
                earlier = before->items[j];
        AUTO_FREE char *title = string_format("%s tool %s", earlier ? "Changed" : "New", new_names.items[i]);
        proposals_add_item(items, title, earlier, after->items[i]);
    }
    for (size_t i = 0; i < before->count; i++) {
        AUTO_FREE char *title = string_format("Removed tool %s", old_names.items[i]);
        if (!strings_contain(&new_names, old_names.items[i]))
            proposals_add_item(items, title, NULL, NULL);
    }
    return items;
}

bool mcp_propose_tools(cJSON *reply, struct mcp_subject *subject, struct error *err)
{
    if (subject->standing != MCP_APPROVED)
        return error_set(err, subject->why.kind, "%s", subject->why.message);
    struct mcp_pin *pin = &subject->pin;
    struct digest approved = mcp_pin_hash(pin);
    AUTO_STRINGS struct strings before = pin->definitions;
    pin->definitions = (struct strings){0};
    mcp_offers_list_texts(&pin->definitions, subject->facts->listing);
    size_t count = pin->definitions.count;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(pin->definitions.items[i]);
    if (size > MAX_SHOWN)
        return error_set(err, ERROR_LIMIT, "the tools of %s take more than %zu MiB, which is too much to review",
                         subject->server->name, MAX_SHOWN >> 20);
    struct digest proposed = mcp_pin_hash(pin);
    AUTO_FREE char *outcome = string_format("The MCP server %s is approved with %zu tool%s, as pin %.12s.",
                                            subject->server->name, count, count == 1 ? "" : "s", proposed.hex);
    json_set_string(reply, "outcome", outcome);
    if (pin->listed && digest_equal(&approved, &proposed))
        return true;
    pin->listed = true;
    cJSON *items = proposals_list_differences(&before, &pin->definitions);
    if (!items->child)
        proposals_add_item(items, count ? "Its tools are those that you approved before" : "It has no tools", NULL,
                           NULL);
    proposals_add(reply, subject, items,
                  "offers these tools to the model. Their words are the server's claims, and grant nothing.");
    return true;
}
