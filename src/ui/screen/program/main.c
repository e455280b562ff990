/* holdfast-screen: the full screen, plain mode, and the headless client where it may have to show a diff.
 * ui/cli/screen_program.c starts it, and gives its arguments. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "core/os/terminal.h"
#include "ui/headless/consent.h"
#include "ui/headless/exhibit.h"
#include "ui/headless/headless.h"
#include "ui/screen/theme_files.h"
#include "ui/term/screen.h"
#include "ui/text/charset.h"

#include <unistd.h>

enum { ARGUMENT_PREFERENCES = 1, ARGUMENT_DATA, ARGUMENT_CONFIG, ARGUMENT_STATE, ARGUMENT_OPTIONS };

int main(int count, char **arguments)
{
    struct options options = {0};
    cJSON *preferences = NULL;
    if (count <= ARGUMENT_OPTIONS || !options_read(&options, arguments + ARGUMENT_OPTIONS) ||
        !json_parse_object(&preferences, view_of(arguments[ARGUMENT_PREFERENCES]), NULL))
        _exit((int)terminal_complain(&(struct error){ERROR_USAGE, "holdfast-screen is started by holdfast; run that"}));
    struct channel channel = {.fd = child_enter()};
    options.output = (enum output)json_integer(preferences, "output", OUTPUT_TEXT);
    charset_choose();
    if (options_are_headless(&options)) {
        CLEANUP(exhibit_free) struct exhibit exhibit = exhibit_new(&options);
        headless_run(&channel, &options, confine_self, &(struct display){consent_show, exhibit_hear, &exhibit});
    } else {
        json_set(preferences, "themes", theme_files_load(arguments[ARGUMENT_DATA], arguments[ARGUMENT_CONFIG]));
        screen_run(&channel, &options, preferences, arguments[ARGUMENT_STATE], confine_self);
    }
    _exit(STATUS_DONE);
}
