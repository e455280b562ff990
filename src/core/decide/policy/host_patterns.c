#include "core/decide/policy/host_patterns.h"

#include <stdlib.h>
#include <string.h>

void host_patterns_free(struct host_patterns *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].text);
    free(list->items);
    *list = (struct host_patterns){0};
}

bool host_patterns_add(struct host_patterns *list, const char *text, struct error *err)
{
    bool wild = string_equal(text, "*") || string_starts(text, "*.") || string_starts(text, "*:");
    if (strpbrk(text + wild, "*/"))
        return error_set(err, ERROR_INVALID, "write NAME, *.NAME or *, with :PORT if need be, and no scheme or path");
    /* A letter stands in for the star, so that the rest is read exactly as a host is. */
    AUTO_FREE char *plain = string_format("%s%s", wild ? "x" : "", text + wild);
    struct host host;
    if (!host_parse(&host, view_of(plain), err))
        return false;
    if (wild)
        memmove(host.name, host.name + 1, strlen(host.name));
    *ARRAY_PUSH(list->items, list->count) = (struct host_pattern){string_copy(text), wild, host};
    return true;
}

const char *host_patterns_find(const struct host_patterns *list, const struct host *host)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct host_pattern *pattern = &list->items[i];
        if (pattern->host.port && pattern->host.port != host->port)
            continue;
        if (pattern->wild ? view_ends(view_of(host->name), pattern->host.name)
                          : string_equal(host->name, pattern->host.name))
            return pattern->text;
    }
    return NULL;
}
