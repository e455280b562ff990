#include "core/store/proxy_variables.h"

#include <stdlib.h>

static const char *variable(const char *first, const char *second, const char *otherwise)
{
    const char *value = getenv(first);
    if (!value || !*value)
        value = getenv(second);
    return value && *value ? value : otherwise;
}

struct upstream upstream_from_environment(void)
{
    const char *all = variable("all_proxy", "ALL_PROXY", NULL);
    return (struct upstream){.secure = variable("https_proxy", "HTTPS_PROXY", all),
                             .plain = variable("http_proxy", "HTTP_PROXY", all),
                             .bypass = variable("no_proxy", "NO_PROXY", NULL)};
}

struct authorities authorities_from_environment(void)
{
    const char *folder = getenv("SSL_CERT_DIR");
    return (struct authorities){.file = variable("SSL_CERT_FILE", "CURL_CA_BUNDLE", NULL),
                                .folder = folder && *folder ? folder : NULL};
}

void network_variables_list(struct strings *environment)
{
    static const char *const names[] = {
        "all_proxy",       "ALL_PROXY",   "https_proxy",   "HTTPS_PROXY",     "http_proxy",   "HTTP_PROXY",
        "no_proxy",        "NO_PROXY",    "SSL_CERT_FILE", "CURL_CA_BUNDLE",  "SSL_CERT_DIR", "OPENSSL_CONF",
        "OPENSSL_MODULES", "RES_OPTIONS", "LOCALDOMAIN",   "LD_LIBRARY_PATH", "LD_PRELOAD",   "DYLD_LIBRARY_PATH",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            strings_take(environment, string_format("%s=%s", names[i], getenv(names[i])));
}
