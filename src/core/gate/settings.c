#include "core/gate/settings.h"

#include "core/gate/commands/jobs.h"
#include "core/gate/events.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"

#include <stdlib.h>

enum mode settings_first_mode(const struct gate *gate)
{
    int wanted = name_index(mode_names, gate->options->mode);
    if (wanted >= 0)
        return (enum mode)wanted;
    wanted = name_index(mode_names, json_string(gate->config.json, "mode"));
    if (gate->options->command == COMMAND_EXEC)
        wanted = MODE_AUTO;
    else if (wanted < 0)
        wanted = MODE_REVIEW;
    struct ruling why;
    for (int mode = wanted; mode >= MODE_PLAN; mode--)
        if (terms_permit_mode(gate, (enum mode)mode, &why))
            return (enum mode)mode;
    return (enum mode)wanted;
}

bool settings_check_mode(struct gate *gate, enum mode mode, struct error *err)
{
    struct ruling why;
    if (terms_permit_mode(gate, mode, &why))
        return true;
    error_format(err, ERROR_DENIED, "the %s policy does not permit %s mode (%s); choose another with --mode", why.layer,
                 mode_names[mode], why.rule);
    events_emit(gate, events_violation(gate, "mode", &why, err->message), VIEW(""));
    return false;
}

bool settings_check_workspace(const struct gate *gate, struct error *err)
{
    AUTO_FREE char *home = realpath(gate->folders.home, NULL);
    const char *root = gate->layout->roots[0].path;
    AUTO_FREE char *below = string_format("%s/", root);
    if (!string_equal(root, "/") && !(home && (string_equal(home, root) || string_starts(home, below))))
        return true;
    return error_set(err, ERROR_USAGE,
                     "the workspace %s holds your home folder, and the model could read all of it; start in a "
                     "project's folder, or name one with -C",
                     root);
}

static bool record_settings(struct gate *gate, struct error *err)
{
    cJSON *event = event_new(EVENT_SETTINGS);
    events_describe_settings(gate, event);
    json_set_string(event, "client", "ui");
    return events_record(gate, event, err);
}

void settings_switch_mode(struct gate *gate, const char *name)
{
    struct error err;
    enum mode before = gate->mode;
    int mode = name_index(mode_names, name);
    if (mode < 0) {
        error_format(&err, ERROR_USAGE, "there is no mode \"%.40s\"; the modes are plan, ask, review and auto", name);
    } else if (settings_check_mode(gate, (enum mode)mode, &err)) {
        gate->mode = (enum mode)mode;
        if (record_settings(gate, &err)) {
            jobs_inspect(gate);
            return;
        }
        gate->mode = before;
    }
    events_error(gate, 0, &err);
}

bool settings_switch_endpoint(struct gate *gate, struct endpoint *chosen, struct error *err)
{
    if (gate->turn.running)
        return error_set(err, ERROR_USAGE, "the model cannot change during a turn");
    if (!chosen->model)
        return error_set(err, ERROR_USAGE, "no model is named");
    if (!settings_check_workspace(gate, err) || !terms_check_endpoint(gate, chosen, err) ||
        !terms_check_price(gate, chosen, err))
        return false;
    struct endpoint before = gate->endpoint;
    gate->endpoint = *chosen;
    if (!record_settings(gate, err)) {
        gate->endpoint = before;
        return false;
    }
    *chosen = before;
    if (gate->endpoint.warning)
        events_notice(gate, "warning", "%s", gate->endpoint.warning);
    turns_configure(gate);
    return true;
}
