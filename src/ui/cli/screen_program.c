#include "ui/cli/screen_program.h"

#include "core/os/process.h"
#include "core/proto/options_write.h"
#include "core/store/config.h"
#include "core/store/config_file.h"
#include "core/store/folders.h"
#include "core/store/providers.h"

#include <fcntl.h>
#include <unistd.h>

enum rank { RANK_KEY_SET, RANK_LOCAL, RANK_LACKS_KEY, RANK_COUNT };

static void screen_offer_if_ranked(cJSON *offers, const struct provider *provider, int wanted)
{
    bool token = !provider_variable(provider->key_variable) && provider_variable(provider->token_variable);
    const char *variable = token ? provider->token_variable : provider->key_variable;
    int rank = provider_variable(variable) ? RANK_KEY_SET : provider->local ? RANK_LOCAL : RANK_LACKS_KEY;
    if (rank != wanted)
        return;
    cJSON *offer = json_set(offers, NULL, json_new_object());
    json_set_string(offer, "provider", provider->name);
    json_set_string(offer, "base_url", provider->base_url);
    json_set_string(offer, "key_variable", variable);
    json_set_bool(offer, "key_set", rank == RANK_KEY_SET);
    json_set_bool(offer, "local", provider->local);
}

cJSON *screen_program_list_offers(void)
{
    cJSON *offers = json_new_array();
    for (int rank = 0; rank < RANK_COUNT; rank++)
        for (const struct provider *provider = built_in_providers; provider->name; provider++)
            screen_offer_if_ranked(offers, provider, rank);
    return offers;
}

bool screen_program_is_needed(const struct options *options)
{
    return !options_are_headless(options) || options->command == COMMAND_MCP_APPROVE || options->wait_for_approver ||
           options->command == COMMAND_DRAFTS_DIFF || options->command == COMMAND_DRAFTS_LAND;
}

/* The gate reports a fault in the config, and such a fault need not keep a run from being watched. */
static void screen_write_preferences(struct buf *out, const struct options *options, const struct folders *folders)
{
    CLEANUP(config_free) struct config config = {0};
    struct error err;
    const cJSON *settings = NULL;
    if (folders->config && config_load(&config, folders->config, folders->home, &err))
        settings = config.json;
    AUTO_JSON cJSON *preferences = json_new_object();
    json_set_integer(preferences, "output", options->output);
    json_set_view(preferences, "theme", view_of(options->theme ? options->theme : json_text(settings, "theme")));
    if (options->command != COMMAND_WATCH) {
        const char *notify = json_string(settings, "notify");
        json_set_string(preferences, "notify", notify ? notify : "bell");
        json_set_bool(preferences, "mouse", !json_get(settings, "mouse") || json_true(settings, "mouse"));
        AUTO_STRINGS struct strings hosts = {0};
        json_strings(&hosts, settings, "hosts");
        json_set_strings(preferences, "saved_hosts", &hosts);
        json_set_view(preferences, "config", view_of(config.path));
        json_set(preferences, "offers", screen_program_list_offers());
    }
    json_write(out, preferences);
}

void screen_program_prepare(struct strings *words, const struct options *options)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_FREE char *prefix = program_prefix();
    AUTO_BUF struct buf preferences = {0};
    struct error err;
    /* Without them there is no run, and the screen only prints why. */
    bool found = folders_find(&folders, &err);
    screen_write_preferences(&preferences, options, &folders);
    strings_take(words, string_format("%s/libexec/holdfast/holdfast-screen", prefix ? prefix : ""));
    strings_take(words, buf_take(&preferences));
    strings_add(words, found ? folders.data : "");
    strings_add(words, found ? folders.config : "");
    strings_add(words, found ? folders.state : "");
    options_write(words, options);
}

void screen_program_exec(struct channel *channel, const void *context)
{
    const struct strings *words = context;
    struct error err;
    if (fcntl(channel->fd, F_SETFD, 0) == 0)
        execv(words->items[0], words->items);
    error_format_errno(&err, "cannot start %s", words->items[0]);
    error_format(&err, ERROR_FAILED, "%s; install Holdfast again", err.message);
    AUTO_JSON cJSON *failure = message_new("fail");
    message_set_error(failure, &err);
    channel_send(channel, failure, VIEW(""));
    _exit(STATUS_ERROR);
}
