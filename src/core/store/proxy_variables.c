#include "core/store/proxy_variables.h"

#include <stdlib.h>

static const char *proxy_variable(const char *first, const char *second, const char *otherwise)
{
    const char *value = getenv(first);
    if (!value || !*value)
        value = getenv(second);
    return value && *value ? value : otherwise;
}

struct upstream upstream_from_environment(void)
{
    const char *all = proxy_variable("all_proxy", "ALL_PROXY", NULL);
    return (struct upstream){.secure = proxy_variable("https_proxy", "HTTPS_PROXY", all),
                             .plain = proxy_variable("http_proxy", "HTTP_PROXY", all),
                             .bypass = proxy_variable("no_proxy", "NO_PROXY", NULL)};
}

struct authorities authorities_from_environment(void)
{
    const char *folder = getenv("SSL_CERT_DIR");
    return (struct authorities){.file = proxy_variable("SSL_CERT_FILE", "CURL_CA_BUNDLE", NULL),
                                .folder = folder && *folder ? folder : NULL};
}

struct authorities authorities_to_read(void)
{
    const struct authorities named = authorities_from_environment();
    return (struct authorities){.file = proxy_variable(AUTHORITIES_FILE_COPY, AUTHORITIES_FILE_COPY, named.file),
                                .folder =
                                    proxy_variable(AUTHORITIES_FOLDER_COPY, AUTHORITIES_FOLDER_COPY, named.folder)};
}
