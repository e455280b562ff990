/* Commits, newest first: id, date, author and subject on a line each. */
#include "sandbox/reader/git/linux/tool_jobs.h"

bool log_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    struct view revision;
    struct view count;
    struct view path;
    struct view bodies; /* not empty if each message is wanted whole */
    (void)field_next(&fields, &revision);
    (void)field_next(&fields, &count);
    (void)field_next(&fields, &path);
    (void)field_next(&fields, &bodies);
    AUTO_STRINGS struct strings arguments = {0};
    words_add(&arguments, "log --no-color --no-patch --no-show-signature --no-notes --date=short --abbrev=10");
    strings_add(&arguments, "--encoding=UTF-8");
    strings_take(&arguments, string_format("--format=%%h %%ad %%an: %%s%s", bodies.len ? "%n%+b" : ""));
    strings_take(&arguments, string_format("--max-count=%.*s", VIEW_ARGS(count)));
    if (!checkout_add_commit(&arguments, finding, checkout, revision))
        return true;
    strings_add(&arguments, "--");
    if (path.len)
        strings_take(&arguments, pathspec_of(path));
    return runner_run(&finding->text, &checkout->runner, &arguments, VIEW(""));
}
