#include "core/gate/grants.h"

#include "core/gate/reach.h"

#include <stdlib.h>

void grants_free(struct grants *grants)
{
    for (size_t i = 0; i < grants->count; i++)
        free(grants->items[i].subject);
    free(grants->items);
    *grants = (struct grants){0};
}

/* The subject is NULL if there is no such grant. */
static struct grant grant_for(const struct effect *effect)
{
    AUTO_BUF struct buf host = {0};
    switch (effect->kind) {
    case EFFECT_EXECUTE:
        return (struct grant){GRANT_COMMAND, string_copy(effect->text)};
    case EFFECT_WRITE:
    case EFFECT_REMOVE:
        return (struct grant){GRANT_FILE, string_copy(effect->place->name)};
    case EFFECT_HTTP:
        host_write(&host, &effect->url->host);
        return (struct grant){GRANT_HOST, buf_take(&host)};
    case EFFECT_NONE:
    case EFFECT_READ:
    case EFFECT_LIST:
    case EFFECT_SEARCH:
    case EFFECT_FEED:
    case EFFECT_MODEL:
        break;
    }
    return (struct grant){0};
}

bool grants_add_for(struct grants *grants, const struct effect *effect)
{
    struct grant grant = grant_for(effect);
    if (grant.subject)
        *ARRAY_PUSH(grants->items, grants->count) = grant;
    return grant.subject != NULL;
}

void grants_adopt(struct grants *grants, struct grants *more)
{
    for (size_t i = 0; i < more->count; i++)
        *ARRAY_PUSH(grants->items, grants->count) = more->items[i];
    free(more->items);
    *more = (struct grants){0};
}

bool grants_cover(const struct grants *grants, const struct effect *effect)
{
    if (grants->count == 0)
        return false;
    if (effect->kind == EFFECT_HTTP)
        return reach_is_granted(grants, &effect->url->host);
    struct grant needed = grant_for(effect);
    AUTO_FREE char *subject = needed.subject;
    for (size_t i = 0; i < grants->count; i++)
        if (grants->items[i].kind == needed.kind && string_equal(grants->items[i].subject, subject))
            return true;
    return false;
}

void grants_describe(struct buf *out, const struct grants *grants)
{
    const struct grant *first = &grants->items[0];
    switch (first->kind) {
    case GRANT_COMMAND:
        buf_append_string(out, "running this exact command");
        break;
    case GRANT_FILE:
        if (grants->count == 1)
            buf_format(out, "changes to %s", first->subject);
        else
            buf_format(out, "changes to these %zu files", grants->count);
        break;
    case GRANT_HOST:
        buf_format(out, "connections to %s", first->subject);
        break;
    }
    buf_append_string(out, ", until Holdfast exits");
}
