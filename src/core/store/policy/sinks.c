#include "core/store/policy/sinks.h"

#include "core/decide/policy/sink.h"
#include "core/proto/address.h"

#include <stdlib.h>
#include <string.h>

#define WORD "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
enum { SYSLOG_PORT = 514 };

static const char *const schemes[] = {[SINK_BY_UNIX] = "unix://", [SINK_BY_UDP] = "udp://", [SINK_BY_TCP] = "tcp://"};

static const struct {
    const char *fallback;
    const char *forms;
} types[] = {
    [SINK_SYSLOG] = {"/dev/log", "a socket's absolute path, udp://HOST:PORT or tcp://HOST:PORT"},
    [SINK_JOURNALD] = {"/run/systemd/journal/socket", "a socket's absolute path"},
    [SINK_OTLP] = {NULL, "an http or https URL"},
};

static bool sinks_locate(struct policy_sink *sink, struct error *err)
{
    const char *text = sink->address ? sink->address : types[sink->type].fallback;
    if (!text)
        return error_set(err, ERROR_INVALID, "an otlp sink needs a url, such as https://HOST:4318/v1/logs");
    if (sink->type == SINK_OTLP) {
        sink->transport = SINK_BY_HTTP;
        return url_parse(&sink->url, view_of(text), err);
    }
    const char *path = string_starts(text, schemes[SINK_BY_UNIX]) ? text + strlen(schemes[SINK_BY_UNIX]) : text;
    if (*path == '/') {
        sink->transport = SINK_BY_UNIX;
        sink->path = string_copy(path);
        return true;
    }
    sink->transport = string_starts(text, schemes[SINK_BY_UDP]) ? SINK_BY_UDP : SINK_BY_TCP;
    if (sink->type != SINK_SYSLOG || !string_starts(text, schemes[sink->transport]))
        return error_set(err, ERROR_INVALID, "the url of a %s sink is %s", sink_type_names[sink->type],
                         types[sink->type].forms);
    if (!host_parse(&sink->url.host, view_of(text + strlen(schemes[sink->transport])), err))
        return false;
    if (!sink->url.host.port)
        sink->url.host.port = SYSLOG_PORT;
    return true;
}

static bool is_made_of(const char *text, const char *letters)
{
    return *text && !text[strspn(text, letters)];
}

static bool check_header(const struct policy_sink *sink, struct error *err)
{
    if (!sink->header_variable)
        return !sink->header || error_set(err, ERROR_INVALID, "header needs a headerVariable that holds its value");
    if (sink->type != SINK_OTLP)
        return error_set(err, ERROR_INVALID, "only an otlp sink takes a header");
    if (!is_made_of(sink->header_variable, WORD))
        return error_set(err, ERROR_INVALID, "headerVariable is the name of a variable, not its value");
    if (sink->header && !is_made_of(sink->header, WORD "-"))
        return error_set(err, ERROR_INVALID, "header is a name alone, such as X-Api-Key");
    return sink->url.secure || policy_sink_is_local(sink) ||
           error_set(err, ERROR_INVALID, "the header would cross the network in the clear; use https");
}

bool policy_sink_settle(struct policy_sink *sink, struct error *err)
{
    if (!sinks_locate(sink, err) || !check_header(sink, err))
        return false;
    return !sink->required || sink->transport != SINK_BY_UDP ||
           error_set(err, ERROR_INVALID, "UDP cannot show that a record arrived, so a required sink needs tcp://");
}

bool policy_sink_is_local(const struct policy_sink *sink)
{
    struct address address;
    return sink->transport == SINK_BY_UNIX || string_equal(sink->url.host.name, "localhost") ||
           (address_from_host(&address, &sink->url.host) && address_classify(&address) == ADDRESS_LOOPBACK);
}

void policy_sink_write(struct buf *out, const struct policy_sink *sink)
{
    if (sink->transport == SINK_BY_UNIX) {
        buf_append_string(out, sink->path);
    } else if (sink->transport == SINK_BY_HTTP) {
        url_write_origin(out, &sink->url);
        buf_append(out, (struct view){sink->url.target, strcspn(sink->url.target, "?")});
    } else {
        buf_append_string(out, schemes[sink->transport]);
        host_write(out, &sink->url.host);
    }
}

char *policy_sink_name(const struct policy_sink *sink)
{
    AUTO_BUF struct buf name = {0};
    buf_format(&name, "%s sink at ", sink_type_names[sink->type]);
    policy_sink_write(&name, sink);
    return buf_take(&name);
}

bool policy_permits_sink(const struct policy *policy, const struct policy_sink *sink, struct ruling *why)
{
    return policy_sink_is_local(sink) || policy_permits_network(policy, NETWORK_ENDPOINT_ONLY, why);
}

bool policy_sinks_are_reachable(const struct policy *policy, struct ruling *why, struct error *err)
{
    const struct policy_sink *sink;
    struct ruling network;
    for (size_t i = 0; (sink = policy_sink(policy, i)); i++) {
        if (!sink->required || policy_permits_sink(policy, sink, &network))
            continue;
        ruling_give(why, sink->layer, RULE_AUDIT_SINKS, sink_type_names[sink->type]);
        return error_set(err, ERROR_DENIED,
                         "the %s policy (%s) requires a sink on %s, which the %s policy (%s) puts out of reach; "
                         "use a collector on this machine",
                         why->layer, why->rule, sink->url.host.name, network.layer, network.rule);
    }
    return true;
}
