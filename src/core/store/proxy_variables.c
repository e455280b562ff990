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

struct authorities authorities_to_read(void)
{
    const struct authorities named = authorities_from_environment();
    return (struct authorities){.file = variable(AUTHORITIES_FILE_COPY, AUTHORITIES_FILE_COPY, named.file),
                                .folder = variable(AUTHORITIES_FOLDER_COPY, AUTHORITIES_FOLDER_COPY, named.folder)};
}
