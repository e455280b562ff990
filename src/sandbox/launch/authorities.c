#include "sandbox/launch/authorities.h"

#include "core/os/file.h"
#include "sandbox/launch/environment.h"
#include "sandbox/launch/toolchains.h"
#include "sandbox/plan/route.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

#define FOLDERS_VARIABLE "SSL_CERT_DIR"
#define MAX_BUNDLE MIB(8)

/* The launcher has only the variables that launch_consulted_variables names. */
static const struct {
    const char *name;
    bool follows; /* it defaults to Holdfast's bundle */
} variables[] = {
    {"SSL_CERT_FILE", true},  {"CURL_CA_BUNDLE", true},     {"REQUESTS_CA_BUNDLE", true}, {"NODE_EXTRA_CA_CERTS", true},
    {"GIT_SSL_CAINFO", true}, {"CARGO_HTTP_CAINFO", true},  {"PIP_CERT", false},          {"npm_config_cafile", false},
    {"AWS_CA_BUNDLE", false}, {"NPM_CONFIG_CAFILE", false},
};

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void add_bundle(struct strings *paths, const char *path)
{
    AUTO_BUF struct buf bytes = {0};
    if (path && !strings_contain(paths, path) && file_read(&bytes, path, MAX_BUNDLE, NULL) &&
        view_find(buf_view(&bytes), VIEW("CERTIFICATE-----")) != NOT_FOUND &&
        view_find(buf_view(&bytes), VIEW("PRIVATE KEY")) == NOT_FOUND)
        strings_add(paths, path);
}

/* Only the names that OpenSSL looks up, since people keep keys in such folders too. */
static void add_hashed(struct strings *paths, const char *folder)
{
    AUTO_FD int fd = toolchains_in_system(folder) ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (fd < 0 || !fd_list(&names, fd, folder, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = route_join(folder, names.items[i]);
        if (fnmatch("????????.[0-9]", names.items[i], 0) == 0)
            add_bundle(paths, path);
    }
}

void authorities_list(struct strings *paths)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add_bundle(paths, value_of(variables[i].name));
    struct view rest = view_of(value_of(FOLDERS_VARIABLE));
    for (struct view piece; view_split(&rest, ':', &piece);) {
        AUTO_FREE char *folder = view_copy(piece);
        add_hashed(paths, folder);
    }
}

void authorities_name(struct strings *environment)
{
    const char *bundle = value_of("SSL_CERT_FILE") ? value_of("SSL_CERT_FILE") : value_of("CURL_CA_BUNDLE");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *own = value_of(variables[i].name);
        if (own || (bundle && variables[i].follows))
            environment_set(environment, variables[i].name, own ? own : bundle);
    }
    if (value_of(FOLDERS_VARIABLE))
        environment_set(environment, FOLDERS_VARIABLE, value_of(FOLDERS_VARIABLE));
}
