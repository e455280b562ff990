/* Differences between commits, the index and the work tree: as `git diff --raw -z` lists them, and as a patch. */
#include "sandbox/reader/git/linux/tool_jobs.h"
#include "sandbox/reader/git/linux/unread.h"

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

static bool compare_with_index(struct finding *finding, const struct checkout *checkout, struct comparison comparison,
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

/* Each entry is ":MODE MODE ID ID STATUS" and a name, or two for a rename. */
static void drop_untouched(struct finding *finding, const struct checkout *checkout)
{
    CLEANUP(unread_free) struct unread unread = {0};
    AUTO_BUF struct buf listing = finding->text;
    finding->text = (struct buf){0};
    struct view rest = buf_view(&listing);
    for (struct view header, name; view_split(&rest, '\0', &header) && view_split(&rest, '\0', &name);) {
        struct view words[5] = {0};
        struct view unsplit = view_from(header, 1);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            (void)view_split(&unsplit, ' ', &words[i]);
        if (view_starts(words[4], "R"))
            (void)view_split(&rest, '\0', &name);
        bool only_content = view_is(words[4], "M") && view_equal(words[0], words[1]);
        bool from_disk = view_count_byte(words[3], '0') == words[3].len;
        const char *id = only_content && from_disk ? unread_find_untouched(&unread, finding, checkout, name) : NULL;
        if (!id || !view_is(words[2], id))
            buf_append(&finding->text, (struct view){header.data, (size_t)(name.data + name.len + 1 - header.data)});
    }
}

bool changes_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    AUTO_STRINGS struct strings form = {0};
    words_add(&form, "--raw -z --no-abbrev");
    struct comparison comparison = comparison_of(fields);
    if (comparison.staged.len || comparison.commit.len) {
        /* Git takes a blob from the work tree if it is there, and misses a rename if it may not open that file. */
        checkout->runner.work_tree = "/";
        return compare_with_index(finding, checkout, comparison, &form);
    }
    if (!checkout_list_submodules(finding, checkout, "") || !compare_with_index(finding, checkout, comparison, &form))
        return false;
    drop_untouched(finding, checkout);
    return status_note_unshown(finding, checkout);
}

bool patch_find(struct finding *finding, struct checkout *checkout, struct view fields)
{
    struct view prefix;
    (void)field_next(&fields, &prefix);
    AUTO_STRINGS struct strings form = {0};
    strings_add(&form, "--patch");
    strings_take(&form, string_format("--src-prefix=a/%.*s", VIEW_ARGS(prefix)));
    strings_take(&form, string_format("--dst-prefix=b/%.*s", VIEW_ARGS(prefix)));
    return compare_with_index(finding, checkout, comparison_of(fields), &form);
}
