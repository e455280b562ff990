#include "net/worker/proxy_report.h"

enum { MAX_SENTENCES = 8, MAX_ATTEMPTS = 16, MAX_REPEATS = 32, DNS_PORT = 53 };

/* Either may be NULL. */
static cJSON *proxy_report_blocked(const struct host *host, const char *rule)
{
    cJSON *blocked = message_new("blocked");
    json_set_string(blocked, "rule", rule);
    if (host) {
        json_set_string(blocked, "host", host->name);
        json_set_integer(blocked, "port", host->port);
    }
    return blocked;
}

/* `warn` is false if the person has been told in another way. */
static void proxy_report_tell(struct proxy_report *report, bool warn, const char *sentence)
{
    if (report->sentences.count == MAX_SENTENCES || strings_contain(&report->sentences, sentence))
        return;
    strings_add(&report->sentences, sentence);
    task_report(report->task, message_new("note"), view_of(sentence));
    if (warn)
        task_report(report->task, message_new("warning"), view_of(sentence));
}

void proxy_report_failure(struct proxy_report *report, const struct host *host, const struct error *why, bool asked)
{
    AUTO_BUF struct buf name = {0};
    AUTO_BUF struct buf sentence = {0};
    host_write(&name, host);
    if (why->kind == ERROR_INTERRUPTED) {
        buf_format(&sentence, "A connection to %s was still waiting when it was ended.", buf_string(&name));
        proxy_report_tell(report, false, buf_string(&sentence));
        return;
    }
    bool blocked = why->kind == ERROR_DENIED || why->kind == ERROR_REJECTED;
    buf_format(&sentence, "A connection to %s %s: %s.", buf_string(&name), blocked ? "was blocked" : "failed",
               why->message);
    bool person_said_no = asked && why->kind == ERROR_REJECTED && json_true(report->facts, "attended");
    if (person_said_no)
        buf_format(&sentence, " Only they can allow it, when asked or with --allow-host %s.", buf_string(&name));
    /* A denial has been shown as a violation already. */
    proxy_report_tell(report, !person_said_no && why->kind != ERROR_DENIED, buf_string(&sentence));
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
    cJSON *blocked = proxy_report_blocked(host, rule);
    json_set_string(blocked, "kind", error_kind_name(why->kind));
    task_report(report->task, blocked, VIEW(""));
}

void proxy_report_unreadable(struct proxy_report *report)
{
    if (++report->repeats <= MAX_REPEATS)
        task_report(report->task, proxy_report_blocked(NULL, "form of a request to the proxy"), VIEW(""));
}

static void proxy_report_explain_attempt(struct buf *out, const cJSON *facts, const struct host *host, const char *name)
{
    if (host->port == DNS_PORT)
        buf_append_string(out, "A name lookup was blocked: ");
    else
        buf_format(out, "A direct connection to %s was blocked: ", name);
    if (json_string(facts, "rule"))
        buf_format(out, "the %s policy gives commands no network (%s), and no grant can change that.",
                   json_text(facts, "layer"), json_text(facts, "rule"));
    else
        buf_append_string(out, "the only way out is the proxy that HTTP_PROXY and HTTPS_PROXY name, so tell the "
                               "program to use it.");
}

void proxy_report_attempt(struct proxy_report *report, const struct host *host)
{
    AUTO_BUF struct buf name = {0};
    host_write(&name, host);
    if (report->more_attempts || strings_contain(&report->attempts, buf_string(&name)))
        return;
    if (report->attempts.count == MAX_ATTEMPTS) {
        report->more_attempts = true;
        task_report(report->task, proxy_report_blocked(NULL, "direct connections to further addresses"), VIEW(""));
        return;
    }
    strings_add(&report->attempts, buf_string(&name));
    cJSON *blocked = proxy_report_blocked(host, NULL);
    json_set_string(blocked, "kind", error_kind_name(ERROR_DENIED));
    json_set_bool(blocked, "direct", true);
    task_report(report->task, blocked, VIEW(""));
    /* The advice is the same for each, and must not crowd out the hosts that can be granted. */
    if (report->attempts.count > 1)
        return;
    AUTO_BUF struct buf sentence = {0};
    proxy_report_explain_attempt(&sentence, report->facts, host, buf_string(&name));
    proxy_report_tell(report, true, buf_string(&sentence));
}

void proxy_report_sent(struct proxy_report *report, const struct host *host, uint64_t bytes)
{
    AUTO_BUF struct buf list = {0};
    sent_tally_add(&report->sent, host, bytes);
    sent_tally_write(&list, &report->sent);
    task_report(report->task, message_new("tally"), buf_view(&list));
}

void proxy_report_close(struct proxy_report *report)
{
    if (report->repeats > MAX_REPEATS) {
        size_t unlisted = report->repeats - MAX_REPEATS;
        cJSON *blocked = proxy_report_blocked(NULL, "further connections that the proxy turned away");
        json_set_integer(blocked, "count", (int64_t)unlisted);
        task_report(report->task, blocked, VIEW(""));
        AUTO_FREE char *warning = string_format("%zu more connections were blocked, and are not listed.", unlisted);
        task_report(report->task, message_new("warning"), view_of(warning));
    }
    json_free_variable(&report->facts);
    strings_free(&report->sentences);
    strings_free(&report->attempts);
}
