#include "sandbox/reader/git/linux/merge.h"

#include "core/os/file.h"
#include "sandbox/reader/git/linux/confinement.h"
#include "sandbox/reader/git/question.h"

#include <git2.h>
#include <unistd.h>

enum { TEXTS = 3 };

static bool merge_texts(struct view fields, struct error *err)
{
    git_merge_file_input inputs[TEXTS];
    for (size_t i = 0; i < TEXTS; i++) {
        struct view text;
        if (!field_next(&fields, &text) || view_find_byte(text, '\0') != NOT_FOUND)
            return error_set(err, ERROR_STALE, "only three texts can be merged");
        inputs[i] = (git_merge_file_input){.version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = text.data, .size = text.len};
    }
    /* A fourth field asks for conflict markers in place of a failure. */
    const git_merge_file_options labels = {
        .version = GIT_MERGE_FILE_OPTIONS_VERSION, .our_label = "draft", .their_label = "work tree"};
    git_merge_file_result result = {0};
    bool clean = git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &labels) == 0 &&
                 (result.automergeable || fields.len);
    bool done = clean ? fd_write_all(STDOUT_FILENO, (struct view){result.ptr, result.len}, "the merge", err)
                      : error_set(err, ERROR_STALE, "the edits conflict");
    git_merge_file_result_free(&result);
    return done;
}

bool merge_serve(struct error *err)
{
    AUTO_BUF struct buf fields = {0};
    if (!fd_read_all(&fields, STDIN_FILENO, GIT_MAX_MESSAGE, "the texts to merge", err))
        return false;
    if (git_libgit2_init() <= 0)
        return error_set(err, ERROR_FAILED, "libgit2 cannot start");
    return confinement_enter((char *[]){NULL}, NULL, err) && merge_texts(buf_view(&fields), err);
}
