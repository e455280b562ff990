#include "core/store/credentials.h"

#include "core/store/endpoint.h"
#include "core/store/key.h"

#include <stdlib.h>

/* A shorter value may be part of another variable by chance. */
enum { SHORTEST_TELLING = 8 };

static const char *const proxy_variables[] = {"https_proxy", "HTTPS_PROXY", "http_proxy",
                                              "HTTP_PROXY",  "all_proxy",   "ALL_PROXY"};

struct visit {
    const struct config *config;
    credential_found *found;
    void *context;
    const char *exposing; /* one of `variables` that holds a credential */
};

static void credentials_report(struct visit *visit, const char *name, struct view value)
{
    if (!value.len)
        return;
    visit->found(visit->context, name, value);
    for (size_t i = 0; i < visit->config->variables.count; i++) {
        const char *passed = visit->config->variables.items[i];
        if (string_equal(passed, name) ||
            (value.len >= SHORTEST_TELLING && view_find(view_of(getenv(passed)), value) != NOT_FOUND))
            visit->exposing = passed;
    }
}

static void visit_profile(struct visit *visit, const cJSON *profile)
{
    const char *variable = json_string(profile, "keyVariable");
    if (variable)
        credentials_report(visit, variable, view_trim(view_of(getenv(variable))));
    if (!json_string(profile, "keyFile"))
        return;
    AUTO_FREE char *path = config_expand_path(visit->config, json_string(profile, "keyFile"));
    CLEANUP(buf_wipe) struct buf key = {0};
    struct error unread;
    if (key_from_file(&key, path, &unread))
        credentials_report(visit, "keyFile", buf_view(&key));
}

static void percent_decode(struct buf *out, struct view text)
{
    for (size_t at = 0; at < text.len; at++) {
        char byte = text.data[at];
        if (byte == '%' && at + 2 < text.len) {
            char digits[] = {text.data[at + 1], text.data[at + 2], '\0'};
            char *end = NULL;
            unsigned long code = strtoul(digits, &end, 16);
            if (!*end) {
                byte = (char)code;
                at += 2;
            }
        }
        buf_append_byte(out, byte);
    }
}

static void visit_proxy(struct visit *visit, const char *name)
{
    struct view url = view_of(getenv(name));
    size_t scheme = view_find(url, VIEW("://"));
    struct view login = view_from(url, scheme == NOT_FOUND ? 0 : scheme + 3);
    while (login.len && !view_ends(login, "@"))
        login.len--;
    if (!login.len)
        return;
    login.len--;
    /* With no password, the user name is a token. */
    size_t colon = view_find_byte(login, ':');
    struct view password = view_from(login, colon == NOT_FOUND ? 0 : colon + 1);
    CLEANUP(buf_wipe) struct buf decoded = {0};
    buf_reserve(&decoded, password.len);
    percent_decode(&decoded, password);
    credentials_report(visit, name, password);
    credentials_report(visit, name, buf_view(&decoded));
}

bool credentials_visit(const struct config *config, credential_found *found, void *context, struct error *err)
{
    struct visit visit = {.config = config, .found = found, .context = context};
    AUTO_STRINGS struct strings variables = {0};
    endpoint_list_key_variables(&variables);
    for (size_t i = 0; i < variables.count; i++)
        credentials_report(&visit, variables.items[i], view_trim(view_of(getenv(variables.items[i]))));
    const cJSON *profiles = json_get(config->json, "providers");
    for (const cJSON *profile = profiles ? profiles->child : NULL; profile; profile = profile->next)
        visit_profile(&visit, profile);
    for (size_t i = 0; i < COUNT_OF(proxy_variables); i++)
        visit_proxy(&visit, proxy_variables[i]);
    return !visit.exposing ||
           error_set(err, ERROR_USAGE,
                     "%s holds a provider's key or a proxy's password, which commands may not see; take it out of "
                     "\"variables\" in %s",
                     visit.exposing, config->path);
}

bool credentials_visit_variable(const struct config *config, const char *name, credential_found *found, void *context,
                                struct error *err)
{
    struct visit visit = {.config = config, .found = found, .context = context};
    credentials_report(&visit, name, view_trim(view_of(getenv(name))));
    return !visit.exposing ||
           error_set(err, ERROR_USAGE,
                     "%s holds a secret, which commands may not see; take it out of \"variables\" in %s",
                     visit.exposing, config->path);
}
