#include "core/decide/grants.h"

#include "core/decide/reach.h"
#include "core/proto/git_part.h"

#include <stdlib.h>

void grants_free(struct grants *grants)
{
    for (size_t i = 0; i < grants->count; i++)
        free(grants->items[i].subject);
    free(grants->items);
    map_free(&grants->index, NULL);
    *grants = (struct grants){0};
}

static char *key_of(enum grant_kind kind, struct view subject)
{
    return string_format("%d %.*s", (int)kind, VIEW_ARGS(subject));
}

static bool grants_include(const struct grants *grants, enum grant_kind kind, struct view subject)
{
    AUTO_FREE char *key = key_of(kind, subject);
    return map_has(&grants->index, view_of(key));
}

void grants_add(struct grants *grants, enum grant_kind kind, struct view subject)
{
    if (grants_include(grants, kind, subject))
        return;
    AUTO_FREE char *key = key_of(kind, subject);
    (void)map_slot(&grants->index, view_of(key));
    *ARRAY_PUSH(grants->items, grants->count) = (struct grant){kind, view_copy(subject)};
}

void grants_remove(struct grants *grants, const struct grant *grant)
{
    struct grants kept = {.removals = grants->removals + 1};
    for (const struct grant *each = grants->items; each != END_OF(grants->items, grants->count); each++)
        if (each->kind != grant->kind || !string_equal(each->subject, grant->subject))
            grants_add(&kept, each->kind, view_of(each->subject));
    grants_free(grants);
    *grants = kept;
}

static char *tool_subject(const struct effect *effect)
{
    return string_format("%s %s", effect->server, effect->pin);
}

bool grants_add_for(struct grants *grants, const struct effect *effect)
{
    AUTO_BUF struct buf host = {0};
    AUTO_FREE char *tool = effect->kind == EFFECT_MCP ? tool_subject(effect) : NULL;
    switch (effect->kind) {
    case EFFECT_MCP:
        grants_add(grants, GRANT_TOOL, view_of(tool));
        return true;
    case EFFECT_EXECUTE:
        grants_add(grants, GRANT_COMMAND, view_of(effect->text));
        return true;
    case EFFECT_WRITE:
    case EFFECT_REMOVE:
        grants_add(grants, GRANT_FILE, view_of(effect->place->name));
        return true;
    case EFFECT_HTTP:
        host_write(&host, &effect->url->host);
        grants_add(grants, GRANT_HOST, buf_view(&host));
        return true;
    case EFFECT_PUBLISH:
        host_write(&host, &effect->url->host);
        grants_add(grants, GRANT_PORT, buf_view(&host));
        return true;
    case EFFECT_NONE:
    case EFFECT_READ:
    case EFFECT_LIST:
    case EFFECT_SEARCH:
    case EFFECT_PIN:
    case EFFECT_MODEL:
        break;
    }
    return false;
}

void grants_adopt(struct grants *grants, struct grants *more)
{
    for (size_t i = 0; i < more->count; i++)
        grants_add(grants, more->items[i].kind, view_of(more->items[i].subject));
    grants_free(more);
}

bool grants_cover(const struct grants *grants, const struct effect *effect)
{
    if (grants->count == 0)
        return false;
    if (effect->kind == EFFECT_MCP) {
        AUTO_FREE char *tool = tool_subject(effect);
        return grants_include(grants, GRANT_TOOL, view_of(tool));
    }
    if (effect->kind == EFFECT_HTTP)
        return reach_is_granted(grants, &effect->url->host);
    if (effect->kind == EFFECT_PUBLISH) {
        AUTO_BUF struct buf host = {0};
        host_write(&host, &effect->url->host);
        return grants_include(grants, GRANT_PORT, buf_view(&host));
    }
    if (effect->kind == EFFECT_WRITE || effect->kind == EFFECT_REMOVE)
        return grants_include(grants, GRANT_FILE, view_of(effect->place->name));
    return effect->kind == EFFECT_EXECUTE && grants_include(grants, GRANT_COMMAND, view_of(effect->text));
}

/* Git's files are counted apart, since a request shows them as refs and commits. */
static void describe_paths(struct buf *out, const struct grants *grants)
{
    size_t files = 0;
    size_t git_files = 0;
    const char *file = NULL;
    buf_append_string(out, "changes to ");
    for (const struct grant *grant = grants->items; grant != END_OF(grants->items, grants->count); grant++) {
        struct view directory;
        if (git_part_of(grant->subject, &directory) != GIT_PART_NONE) {
            git_files++;
        } else {
            files++;
            file = grant->subject;
        }
    }
    if (files == 1)
        buf_append_string(out, file);
    else if (files)
        buf_format(out, "these %zu files", files);
    if (git_files)
        buf_format(out, "%sthe same %zu of git's own files", files ? " and to " : "", git_files);
}

void grants_describe(struct buf *out, const struct grants *grants)
{
    const struct grant *first = &grants->items[0];
    switch (first->kind) {
    case GRANT_COMMAND:
        buf_append_string(out, "running this exact command");
        break;
    case GRANT_FILE:
        describe_paths(out, grants);
        break;
    case GRANT_PORT:
        break;
    case GRANT_TOOL:
        buf_append_string(out, "any call of this tool while its definition stands");
        break;
    case GRANT_HOST:
        buf_format(out, "connections to %s", first->subject);
        break;
    }
    for (const struct grant *grant = first; grant != END_OF(first, grants->count); grant++)
        if (grant->kind == GRANT_PORT)
            buf_format(out, "%spublishing %s", grant == first ? "" : " and ", grant->subject);
    buf_append_string(out, ", until Holdfast exits");
}
