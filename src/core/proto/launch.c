#include "core/proto/launch.h"

#include "core/proto/fields.h"
#include "core/proto/message.h"

const char *const access_names[] = {"read_only", "direct", "overlay", NULL};
const char *const outcome_names[] = {"not_run", "exited", "timed_out", "stopped", NULL};

/* Whole names, never prefixes: LC_ and GIT_ names are used to carry tokens too. */
const char launch_inherited_variables[] =
    "USER LOGNAME TZ LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME CC CXX GOROOT JAVA_HOME "
    "VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION RUSTUP_HOME RUSTUP_TOOLCHAIN GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL "
    "GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL";
const char launch_consulted_variables[] =
    "PATH HOME XDG_CONFIG_HOME SSL_CERT_DIR SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS "
    "GIT_SSL_CAINFO CARGO_HTTP_CAINFO PIP_CERT npm_config_cafile NPM_CONFIG_CAFILE AWS_CA_BUNDLE";

void launch_add_list(struct buf *body, const struct strings *list)
{
    AUTO_BUF struct buf items = {0};
    for (size_t i = 0; list && i < list->count; i++)
        field_add(&items, view_of(list->items[i]));
    field_add(body, buf_view(&items));
}

cJSON *launch_encode_rights(struct buf *body, const char *type, const struct launch *launch)
{
    cJSON *order = message_new(type);
    json_set_string(order, "access", access_names[launch->access]);
    json_set_bool(order, "git_writable", launch->git_writable);
    json_set_bool(order, "lasting", launch->lasting);
    launch_add_list(body, launch->writable);
    return order;
}

void launch_encode_program(cJSON *order, struct buf *body, const struct launch *launch)
{
    json_set_bool(order, "keep_caches", launch->keep_caches);
    json_set_bool(order, "proxy", launch->proxy);
    cJSON *ports = json_set(order, "host_ports", json_new_array());
    for (size_t i = 0; i < launch->host_port_count; i++)
        json_set_integer(ports, NULL, launch->host_ports[i]);
    if (!launch->server) {
        field_add(body, view_of(launch->command));
        return;
    }
    json_set_string(order, "server", launch->server->name);
    field_add(body, view_of(launch->server->folder));
    launch_add_list(body, launch->server->arguments);
    launch_add_list(body, launch->server->variables);
}
