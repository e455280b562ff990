#include "core/gate/variables.h"

#include "core/gate/draft.h"
#include "core/gate/store.h"
#include "core/os/process.h"
#include "core/proto/fields.h"
#include "core/proto/launch.h"
#include "core/store/proxy_variables.h"

#include <stdlib.h>

bool variables_make_safe(struct run *run, void (*changed)(struct run *run), struct error *err)
{
    const struct layout *layout = draft_layout(run_parts(run)->draft);
    AUTO_BUF struct buf body = {0};
    AUTO_STRINGS struct strings variables = {0};
    variables_list_for_network(&variables);
    field_add(&body, view_of(run_scratch(run)));
    launch_add_list(&body, &variables);
    for (size_t i = 0; i < layout->root_count; i++)
        field_add(&body, view_of(layout->roots[i].path));
    AUTO_MESSAGE struct message reply = {0};
    if (!store_await(run, &reply, message_new("variables"), buf_view(&body), err))
        return false;
    if (reply.body.len)
        changed(run);
    for (struct view fields = buf_view(&reply.body); fields.len;) {
        AUTO_FREE char *name = field_take(&fields);
        AUTO_FREE char *value = field_take(&fields);
        if (unsetenv(name) != 0 || (*value && setenv(name, value, 1) != 0))
            return error_errno(err, "cannot change the variable %s", name);
    }
    return true;
}

void variables_list_for_network(struct strings *environment)
{
    process_pick_variables(environment,
                           "all_proxy ALL_PROXY https_proxy HTTPS_PROXY http_proxy HTTP_PROXY no_proxy NO_PROXY");
    process_pick_variables(environment, "SSL_CERT_FILE CURL_CA_BUNDLE SSL_CERT_DIR");
    process_pick_variables(environment, AUTHORITIES_FILE_COPY " " AUTHORITIES_FOLDER_COPY);
    process_pick_variables(environment, "OPENSSL_CONF OPENSSL_MODULES RES_OPTIONS LOCALDOMAIN");
    process_pick_variables(environment, "LD_LIBRARY_PATH LD_PRELOAD DYLD_LIBRARY_PATH");
}
