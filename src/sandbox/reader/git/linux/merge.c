#include "sandbox/reader/git/linux/merge.h"

#include "core/os/file.h"
#include "core/os/process.h"
#include "sandbox/reader/git/linux/cell.h"

#include <git2.h>
#include <unistd.h>

enum { FIRST_FD = 3, TEXTS = 3 };

static bool merge_texts(const struct buf *texts, struct error *err)
{
    git_merge_file_input inputs[TEXTS];
    for (size_t i = 0; i < TEXTS; i++) {
        if (view_find_byte(buf_view(&texts[i]), '\0') != NOT_FOUND)
            return error_set(err, ERROR_STALE, "a binary file cannot be merged");
        inputs[i] = (git_merge_file_input){
            .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = buf_string(&texts[i]), .size = texts[i].len};
    }
    git_merge_file_result result = {0};
    bool clean = git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], NULL) == 0 && result.automergeable;
    bool done = clean ? fd_write_all(STDOUT_FILENO, (struct view){result.ptr, result.len}, "the merge", err)
                      : error_set(err, ERROR_STALE, "the edits conflict");
    git_merge_file_result_free(&result);
    return done;
}

bool merge_serve(struct error *err)
{
    process_close_from(FIRST_FD + TEXTS);
    if (git_libgit2_init() <= 0)
        return error_set(err, ERROR_FAILED, "libgit2 cannot start");
    struct buf texts[TEXTS] = {0};
    bool done = cell_enter((char *[]){NULL}, NULL, err);
    for (int i = 0; i < TEXTS; i++)
        done = done && fd_read_all(&texts[i], FIRST_FD + i, MIB(16), "a text to merge", err);
    done = done && merge_texts(texts, err);
    for (size_t i = 0; i < TEXTS; i++)
        buf_free(&texts[i]);
    return done;
}
