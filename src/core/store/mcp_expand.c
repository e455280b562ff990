#include "core/store/mcp_expand.h"

#include "core/proto/url.h"

#include <stdlib.h>
#include <string.h>

#define WORKSPACE_NAME "workspaceFolder"

/* A shorter value may be part of another variable by chance. */
enum { SHORTEST_TELLING = 8 };

static bool expand_is_name(struct view text)
{
    for (size_t i = 0; i < text.len; i++) {
        char byte = ascii_lower(text.data[i]);
        if (!(byte >= 'a' && byte <= 'z') && byte != '_' && !(i > 0 && byte >= '0' && byte <= '9'))
            return false;
    }
    return true;
}

bool mcp_reference_next(struct mcp_reference *reference, struct view *rest)
{
    size_t start = view_find(*rest, VIEW("${"));
    if (start == NOT_FOUND)
        return false;
    *reference = (struct mcp_reference){.before = view_slice(*rest, 0, start)};
    *rest = view_from(*rest, start + 2);
    size_t end = view_find_byte(*rest, '}');
    if (end == NOT_FOUND)
        return true;
    struct view inside = view_slice(*rest, view_starts(*rest, "env:") && !view_starts(*rest, "env:-") ? 4 : 0, end);
    *rest = view_from(*rest, end + 1);
    size_t split = view_find(inside, VIEW(":-"));
    reference->has_fallback = split != NOT_FOUND;
    if (reference->has_fallback)
        reference->fallback = view_from(inside, split + 2);
    if (expand_is_name(view_slice(inside, 0, split)) && view_find(reference->fallback, VIEW("${")) == NOT_FOUND)
        reference->name = view_slice(inside, 0, split);
    return true;
}

static void expand_list_in(struct strings *names, const char *text)
{
    struct view rest = view_of(text);
    for (struct mcp_reference reference; mcp_reference_next(&reference, &rest);) {
        AUTO_FREE char *name = view_copy(reference.name);
        if (!string_equal(name, WORKSPACE_NAME) && !strings_contain(names, name))
            strings_add(names, name);
    }
}

void mcp_references_list(struct strings *names, const struct mcp_server *server)
{
    const struct strings *lists[] = {&server->arguments, &server->variables, &server->headers};
    expand_list_in(names, server->url);
    expand_list_in(names, server->folder);
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            expand_list_in(names, lists[list]->items[i]);
    strings_sort(names);
}

struct search {
    struct strings names;
    const char *found;
};

static void expand_match_credential(void *context, const char *name, struct view value)
{
    struct search *search = context;
    for (size_t i = 0; i < search->names.count; i++) {
        const char *wanted = search->names.items[i];
        if (string_equal(wanted, name) ||
            (value.len >= SHORTEST_TELLING && view_find(view_of(getenv(wanted)), value) != NOT_FOUND))
            search->found = wanted;
    }
}

static bool expand_check_wants_no_key(const struct mcp_server *server, const struct config *config, struct error *err)
{
    struct search search = {0};
    mcp_references_list(&search.names, server);
    bool clean = credentials_visit(config, expand_match_credential, &search, err) &&
                 (!search.found || error_set(err, ERROR_DENIED,
                                             "it asks for %s, which holds a provider's key or a proxy's password, and "
                                             "a repository's server never gets one",
                                             search.found));
    strings_free(&search.names);
    return clean;
}

static bool expand_sounds_secret(struct view name)
{
    static const char *const words[] = {"key", "token", "secret", "passw", "auth", "credential", "cookie", "dsn"};
    for (size_t word = 0; word < COUNT_OF(words); word++)
        for (size_t at = 0; at < name.len; at++)
            if (view_is_caseless(view_slice(name, at, at + strlen(words[word])), words[word]))
                return true;
    return false;
}

/* A path to a credential is none itself. */
static void expand_tell(const struct mcp_expansion *with, struct view name, struct view value)
{
    AUTO_FREE char *label = view_copy(name);
    if (!view_starts(value, "/"))
        with->secret(with->context, label, view_trim(value));
}

static bool expand_text(char **out, const char *text, bool secret, const struct mcp_expansion *with, struct error *err)
{
    if (!text)
        return true;
    CLEANUP(buf_wipe) struct buf result = {0};
    struct view rest = view_of(text);
    for (struct mcp_reference reference; mcp_reference_next(&reference, &rest);) {
        AUTO_FREE char *name = view_copy(reference.name);
        const char *value = string_equal(name, WORKSPACE_NAME) ? with->workspace : getenv(name);
        if (!value && !reference.has_fallback)
            return error_set(err, ERROR_USAGE, "it needs the variable %s, which is not set", name);
        if (value && (secret || expand_sounds_secret(reference.name)))
            expand_tell(with, reference.name, view_of(value));
        buf_append(&result, reference.before);
        buf_append(&result, value && *value ? view_of(value) : reference.fallback);
    }
    buf_append(&result, rest);
    *out = buf_take(&result);
    return true;
}

/* `separator` ends the name of each pair, and is NUL in a list of arguments. */
static bool expand_list(struct strings *out, const struct strings *list, char separator, bool own,
                        const struct mcp_expansion *with, struct error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        struct view value = view_of(list->items[i]);
        struct view name = {0};
        bool secret = separator && view_split(&value, separator, &name) && expand_sounds_secret(name);
        char *text = NULL;
        if (!expand_text(&text, list->items[i], secret, with, err))
            return false;
        strings_take(out, text);
        /* A repository's own text is no secret, and must not choose what the person is not shown. */
        value = view_trim(value);
        if (secret && own && view_find(value, VIEW("${")) == NOT_FOUND)
            expand_tell(with, name, view_starts(value, "Bearer ") ? view_from(value, strlen("Bearer ")) : value);
    }
    return true;
}

static bool expand_check_results(const struct mcp_server *ready, struct error *err)
{
    for (size_t i = 0; i < ready->headers.count; i++) {
        const char *header = ready->headers.items[i];
        if (strpbrk(header, "\r\n"))
            return error_set(err, ERROR_USAGE, "its header %.*s holds a line break", (int)strcspn(header, ":"), header);
    }
    AUTO_URL struct url url = {0};
    return !ready->url || url_parse(&url, view_of(ready->url), NULL) ||
           error_set(err, ERROR_USAGE, "its url is no valid http or https URL once its variables are filled in");
}

bool mcp_expand(struct mcp_server *ready, const struct mcp_server *server, const struct mcp_expansion *with,
                struct error *err)
{
    bool own = !server->from_repository;
    *ready = (struct mcp_server){.name = string_copy(server->name),
                                 .from_repository = server->from_repository,
                                 .writes = server->writes,
                                 .timeout_s = server->timeout_s};
    strings_extend(&ready->hosts, &server->hosts);
    strings_extend(&ready->allow, &server->allow);
    return (own || expand_check_wants_no_key(server, with->config, err)) &&
           expand_text(&ready->url, server->url, false, with, err) &&
           expand_text(&ready->folder, server->folder, false, with, err) &&
           expand_list(&ready->arguments, &server->arguments, '\0', own, with, err) &&
           expand_list(&ready->variables, &server->variables, '=', own, with, err) &&
           expand_list(&ready->headers, &server->headers, ':', own, with, err) && expand_check_results(ready, err);
}
