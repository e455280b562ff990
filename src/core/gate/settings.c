#include "core/gate/settings.h"

#include "core/gate/commands/execution.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"

#include <stdlib.h>

enum mode settings_first_mode(const struct run *run)
{
    int wanted = name_index(mode_names, run_options(run)->mode);
    if (wanted >= 0)
        return (enum mode)wanted;
    wanted = name_index(mode_names, json_string(run_config(run)->json, "mode"));
    if (run_options(run)->command == COMMAND_EXEC)
        wanted = MODE_AUTO;
    else if (wanted < 0 || options_are_about_drafts(run_options(run)))
        wanted = MODE_DRAFT;
    struct ruling why;
    for (int mode = wanted; mode >= MODE_PLAN; mode--)
        if (terms_permit_mode(run, (enum mode)mode, &why))
            return (enum mode)mode;
    /* A policy that permits only auto must not strand what that left in a draft. Landing it still asks. */
    return options_are_about_drafts(run_options(run)) ? MODE_AUTO : (enum mode)wanted;
}

bool settings_check_mode(struct run *run, enum mode mode, struct error *err)
{
    struct ruling why;
    if (terms_permit_mode(run, mode, &why))
        return true;
    error_format(err, ERROR_DENIED, "the %s policy does not permit %s mode (%s); choose another with --mode", why.layer,
                 mode_names[mode], why.rule);
    events_emit(run_events(run), events_violation(run_events(run), "mode", &why, err->message), VIEW(""));
    return false;
}

bool settings_check_workspace(const struct run *run, struct error *err)
{
    AUTO_FREE char *home = realpath(run_folders(run)->home, NULL);
    const char *root = run_root(run);
    if (!string_equal(root, "/") && !(home && path_within(home, root)))
        return true;
    return error_set(err, ERROR_USAGE,
                     "the workspace %s holds your home folder, and the model could read all of it; start in a "
                     "project's folder, or name one with -C",
                     root);
}

static bool record_settings(struct run *run, struct error *err)
{
    cJSON *event = event_new(EVENT_SETTINGS);
    run_describe_settings(run, event);
    json_set_string(event, "client", "ui");
    return events_record(run_events(run), event, err);
}

void settings_switch_mode(struct run *run, const char *name)
{
    struct error err;
    enum mode before = run_mode(run);
    int mode = name_index(mode_names, name);
    if (mode < 0) {
        error_format(&err, ERROR_USAGE, "there is no mode \"%.40s\"; the modes are plan, ask, review, draft and auto",
                     name);
    } else if (settings_check_mode(run, (enum mode)mode, &err)) {
        run_set_mode(run, (enum mode)mode);
        if (record_settings(run, &err)) {
            executions_check_mode(run);
            return;
        }
        run_set_mode(run, before);
    }
    events_error(run_events(run), 0, &err);
}

bool settings_switch_endpoint(struct run *run, struct endpoint *chosen, struct error *err)
{
    if (agents_are_busy(run))
        return error_set(err, ERROR_USAGE, "the model cannot change during a turn");
    if (!chosen->model)
        return error_set(err, ERROR_USAGE, "no model is named");
    if (!settings_check_workspace(run, err) || !terms_check_endpoint(run, chosen, err) ||
        !terms_check_price(run, chosen, err))
        return false;
    struct endpoint before = *run_endpoint(run);
    *run_endpoint(run) = *chosen;
    if (!record_settings(run, err)) {
        *run_endpoint(run) = before;
        return false;
    }
    *chosen = before;
    if (run_endpoint(run)->warning)
        events_notice(run_events(run), "warning", "%s", run_endpoint(run)->warning);
    turns_configure(run);
    return true;
}
