/* Differences between commits, the index and the work tree: as `git diff --raw -z` lists them, and as a patch. */
#include "sandbox/reader/git/linux/tool_jobs.h"

struct comparison {
    struct view staged;
    struct view base;
    struct view commit;
    struct view paths; /* fields */
};

static struct comparison comparison_of(struct view fields)
{
    struct comparison comparison = {0};
    (void)field_next(&fields, &comparison.staged);
    (void)field_next(&fields, &comparison.base);
    (void)field_next(&fields, &comparison.commit);
    comparison.paths = fields;
    return comparison;
}

static bool compare(struct finding *finding, const struct checkout *checkout, struct comparison comparison,
                    const struct strings *form)
{
    AUTO_STRINGS struct strings arguments = {0};
    /* Following a file would bring in an earlier name, which the gate has not chosen. */
    bool alone = comparison.commit.len && !comparison.base.len;
    words_add(&arguments,
              alone ? "-c log.follow=false show --format= -m --first-parent --root --no-show-signature --no-notes"
                    : "diff");
    words_add(&arguments, "-M --no-color --no-ext-diff --no-textconv --submodule=short");
    strings_extend(&arguments, form);
    if (comparison.staged.len)
        strings_add(&arguments, "--cached");
    if ((comparison.base.len && !checkout_add_commit(&arguments, finding, checkout, comparison.base)) ||
        (comparison.commit.len && !checkout_add_commit(&arguments, finding, checkout, comparison.commit)))
        return true;
    runner_add_path(&arguments, &checkout->runner, "");
    for (struct view path; field_next(&comparison.paths, &path);)
        strings_take(&arguments, pathspec_of(path));
    return runner_run(&finding->text, &checkout->runner, &arguments, VIEW(""));
}

bool changes_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    AUTO_STRINGS struct strings form = {0};
    words_add(&form, "--raw -z --no-abbrev");
    struct comparison comparison = comparison_of(fields);
    if (comparison.staged.len || comparison.commit.len)
        return compare(finding, checkout, comparison, &form);
    return checkout_list_submodules(finding, checkout, "") && compare(finding, checkout, comparison, &form) &&
           status_note_unshown(finding, checkout);
}

bool patch_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    struct view prefix;
    (void)field_next(&fields, &prefix);
    AUTO_STRINGS struct strings form = {0};
    strings_add(&form, "--patch");
    strings_take(&form, string_format("--src-prefix=a/%.*s", VIEW_ARGS(prefix)));
    strings_take(&form, string_format("--dst-prefix=b/%.*s", VIEW_ARGS(prefix)));
    return compare(finding, checkout, comparison_of(fields), &form);
}
