#include "core/decide/approvals.h"

#include "core/decide/action_events.h"
#include "core/os/local.h"

bool approvals_record_request(struct events *events, struct action *action, const struct decision *decision,
                              const struct approvers *approvers, struct error *err)
{
    cJSON *request = action_event(action, EVENT_APPROVAL_REQUEST);
    json_set_integer(request, "request", action->request);
    json_set_string(request, "hash", action->hash.hex);
    shown_effects_set(request, &decision->listed);
    json_set_view(request, "rule", view_of(decision->strictest.why.rule));
    if (action->offer.count > 0) {
        AUTO_BUF struct buf scope = {0};
        grants_describe(&scope, &action->offer);
        json_set_view(request, "grant", buf_view(&scope));
    }
    if (action->ops->describe)
        action->ops->describe(action, request);
    AUTO_FREE char *attach = approvers->watch ? string_format("holdfast watch %s --approve", approvers->watch) : NULL;
    json_set_string(request, "attach", attach);
    return events_record(events, request, err);
}

cJSON *approvals_answer_event(struct action *action, const char *answer, const struct approver *approver)
{
    cJSON *event = action_event(action, EVENT_APPROVAL);
    json_set_integer(event, "request", action->request);
    json_set_string(event, "hash", action->hash.hex);
    json_set_string(event, "answer", answer);
    json_set_string(event, "client", approver ? approver->client : "gate");
    if (approver && approver->identity) {
        json_set_integer(event, "pid", approver->identity->pid);
        json_set_integer(event, "uid", approver->identity->uid);
    }
    action->request = 0;
    return event;
}

static char *approvals_remedy(const struct action *action, const struct effect *decisive, const struct grants *grants,
                              bool could_draft)
{
    for (size_t i = 0; i < action->count; i++) {
        const struct effect *effect = &action->effects[i];
        if (effect->kind == EFFECT_PUBLISH && !grants_cover(grants, effect))
            return string_format("Use --publish %u, or run holdfast in a terminal", effect->url->host.port);
    }
    if (decisive->kind == EFFECT_PIN)
        return string_copy("Run this in a terminal, or add --yes");
    if (decisive->kind == EFFECT_HTTP) {
        AUTO_BUF struct buf host = {0};
        host_write(&host, &decisive->url->host);
        return string_format("Use --allow-host %s to allow it without asking, or run holdfast in a terminal",
                             buf_string(&host));
    }
    if (decisive->kind == EFFECT_MCP)
        return string_format(
            "Add \"%s\" to the \"allow\" list of the server %s in your config.json, or run holdfast in a terminal",
            decisive->tool, decisive->server);
    if (decisive->of_draft)
        return string_copy("It waits in the draft, which holdfast drafts can land or drop");
    if (decisive->change && decisive->change->irreversible && !decisive->change->use.foreign)
        return string_copy(
            "Raise undo.maxBytes in your config.json, or run holdfast in a terminal and approve it there");
    if (decisive->change && decisive->change->restoring)
        return string_copy("It asks in every mode, so run holdfast in a terminal and use /undo any");
    if (decisive->change && could_draft && !path_within(decisive->place->name, ".git"))
        return string_format("Use --mode draft to keep it for holdfast drafts land%s",
                             action->offer.count ? ", or --mode auto to land it unasked" : "; it asks in every mode");
    if (action->offer.count == 0)
        return string_copy("It asks in every mode, so run holdfast in a terminal and approve it there");
    return string_copy("Use --mode auto to allow it without asking, or run holdfast in a terminal");
}

void approvals_explain_unattended(struct error *err, const struct action *action, const struct effect *decisive,
                                  const struct ruling *why, const struct grants *grants,
                                  const struct approvers *approvers)
{
    static const char choose_direct[] =
        "holdfast trust says why. To let commands write to the workspace with no review "
        "and no undo, set \"sandbox\": \"direct\" in your config.json";
    AUTO_BUF struct buf what = {0};
    effect_phrase(&what, decisive);
    AUTO_FREE char *remedy = why->kind == RULE_DIRECT_UNCHOSEN
                                 ? string_copy(choose_direct)
                                 : approvals_remedy(action, decisive, grants, approvers->could_draft);
    error_format(err, ERROR_REJECTED, "%s needs approval (%s), and nobody is here to give it. %s%s", buf_string(&what),
                 why->rule, remedy,
                 approvers->could_attach ? ". With --wait-for-approver, holdfast watch can answer" : "");
}
