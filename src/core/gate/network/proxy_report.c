#include "core/gate/network/proxy_report.h"

#include "core/gate/network/net_workers.h"
#include "core/gate/refusals.h"

enum { MAX_SENTENCES = 8, MAX_ATTEMPTS = 16, MAX_REPEATS = 32, DNS_PORT = 53 };

/* A new `egress` event for a connection that was never made, and had no action of its own. */
static cJSON *proxy_report_event(const struct proxy_report *report, const struct host *host, const struct error *why)
{
    const struct action *parent = report->setup->parent;
    cJSON *event = net_order_egress(&(struct net_order){0}, parent, report->setup->boundary, host, why);
    json_set_integer(event, "parent", parent->number);
    return event;
}

/* `level` is NULL if the person has been told in another way. */
static void proxy_report_tell(struct proxy_report *report, const char *level, const char *sentence)
{
    if (report->sentences.count == MAX_SENTENCES || strings_contain(&report->sentences, sentence))
        return;
    strings_add(&report->sentences, sentence);
    if (level)
        events_notice(run_events(report->run), level, "%s", sentence);
}

void proxy_report_failure(struct proxy_report *report, const struct host *host, const struct error *why, bool asked)
{
    const struct run *run = report->run;
    AUTO_BUF struct buf name = {0};
    AUTO_BUF struct buf sentence = {0};
    host_write(&name, host);
    if (why->kind == ERROR_INTERRUPTED) {
        buf_format(&sentence, "A connection to %s was still waiting when it was ended.", buf_string(&name));
        proxy_report_tell(report, NULL, buf_string(&sentence));
        return;
    }
    bool blocked = why->kind == ERROR_DENIED || why->kind == ERROR_REJECTED;
    buf_format(&sentence, "A connection to %s %s: %s.", buf_string(&name), blocked ? "was blocked" : "failed",
               why->message);
    bool person_said_no =
        asked && why->kind == ERROR_REJECTED && (!run_is_headless(run) || run_options(run)->wait_for_approver);
    if (person_said_no)
        buf_format(&sentence, " Only they can allow it, when asked or with --allow-host %s.", buf_string(&name));
    /* A denial has been shown as a violation already. */
    proxy_report_tell(report, person_said_no || why->kind == ERROR_DENIED ? NULL : "warning", buf_string(&sentence));
}

void proxy_report_turned_away(struct proxy_report *report, const struct host *host, const struct error *why,
                              const char *rule)
{
    size_t told = report->sentences.count;
    if (rule)
        proxy_report_failure(report, host, why, false);
    /* What is told in words is always logged. */
    if (report->sentences.count == told && ++report->repeats > MAX_REPEATS)
        return;
    cJSON *event = proxy_report_event(report, host, why);
    json_set_string(event, "rule", rule);
    events_emit(run_events(report->run), event, VIEW(""));
}

void proxy_report_unreadable(struct proxy_report *report)
{
    const struct action *parent = report->setup->parent;
    if (++report->repeats <= MAX_REPEATS)
        events_emit(run_events(parent->run),
                    refusals_event(parent, "http", "built-in", "form of a request to the proxy"), VIEW(""));
}

static void proxy_report_explain_attempt(struct buf *out, const struct run *run, const struct host *host,
                                         const char *name)
{
    if (host->port == DNS_PORT)
        buf_append_string(out, "A name lookup was blocked: ");
    else
        buf_format(out, "A direct connection to %s was blocked: ", name);
    struct ruling why = {0};
    if (policy_permits_network(run_policy(run), NETWORK_ON, &why))
        buf_append_string(out, "the only way out is the proxy that HTTP_PROXY and HTTPS_PROXY name, so tell the "
                               "program to use it.");
    else
        buf_format(out, "the %s policy gives commands no network (%s), and no grant can change that.", why.layer,
                   why.rule);
}

void proxy_report_attempt(struct proxy_report *report, const struct host *host)
{
    const struct action *parent = report->setup->parent;
    AUTO_BUF struct buf name = {0};
    host_write(&name, host);
    if (report->more_attempts || strings_contain(&report->attempts, buf_string(&name)))
        return;
    if (report->attempts.count == MAX_ATTEMPTS) {
        report->more_attempts = true;
        events_emit(run_events(parent->run),
                    refusals_event(parent, "http", "built-in", "direct connections to further addresses"), VIEW(""));
        return;
    }
    strings_add(&report->attempts, buf_string(&name));
    cJSON *event = proxy_report_event(report, host, &(struct error){.kind = ERROR_DENIED});
    json_set_bool(event, "direct", true);
    events_emit(run_events(parent->run), event, VIEW(""));
    /* The advice is the same for each, and must not crowd out the hosts that can be granted. */
    if (report->attempts.count > 1)
        return;
    AUTO_BUF struct buf sentence = {0};
    proxy_report_explain_attempt(&sentence, parent->run, host, buf_string(&name));
    proxy_report_tell(report, "warning", buf_string(&sentence));
}

void proxy_report_close(struct proxy_report *report, struct buf *note)
{
    const struct action *parent = report->setup->parent;
    if (report->repeats > MAX_REPEATS) {
        size_t unlisted = report->repeats - MAX_REPEATS;
        cJSON *event = refusals_event(parent, "http", "built-in", "further connections that the proxy turned away");
        json_set_integer(event, "count", (int64_t)unlisted);
        events_emit(run_events(parent->run), event, VIEW(""));
        events_notice(run_events(parent->run), "warning", "%zu more connections were blocked, and are not listed.",
                      unlisted);
    }
    strings_join(note, &report->sentences, " ");
}

void proxy_report_free(struct proxy_report *report)
{
    strings_free(&report->sentences);
    strings_free(&report->attempts);
}
