#include "sandbox/tree/repository/carrier.h"

#include "core/os/file.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/git_program.h"
#include "sandbox/tree/workspace/git_reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Checking the objects of a large clone takes minutes. */
enum { LIMIT_MS = 600000 };

void carrier_answer_free(struct carrier_answer *answer)
{
    free(answer->held);
    free(answer->under_way);
    buf_free(&answer->text);
    strings_free(&answer->notes);
    strings_free(&answer->stays);
    buf_free(&answer->added);
    buf_free(&answer->fields);
    *answer = (struct carrier_answer){0};
}

static void carrier_read(struct carrier_answer *answer)
{
    struct view rest = buf_view(&answer->fields);
    struct view value;
    for (char tag; field_next_tagged(&rest, &tag, &value);) {
        answer->same |= tag == CARRY_SAME;
        if (tag == CARRY_HELD && !answer->held)
            answer->held = view_copy(value);
        else if (tag == CARRY_UNDER_WAY && !answer->under_way)
            answer->under_way = view_copy(value);
        else if (tag == CARRY_NOTE || tag == CARRY_STAYS)
            strings_take(tag == CARRY_NOTE ? &answer->notes : &answer->stays, view_copy(value));
        else if (tag == CARRY_ADDED)
            field_add(&answer->added, value);
        else if (tag == CARRY_TEXT)
            buf_append(&answer->text, value);
    }
}

static void carrier_add_objects(struct buf *fields, const char *folder)
{
    AUTO_FREE char *objects = folder ? path_join(folder, "objects") : NULL;
    field_add(fields, view_of(objects));
}

/* Git looks into a file that is no older than the index. The job had no work tree with which to check such files, so
 * the new index keeps the old one's time. */
static void carrier_keep_index_time(const struct carrier_question *question, const char *result)
{
    AUTO_FREE char *old_path = string_format("%s/%s/index", question->real, question->site->own);
    AUTO_FREE char *new_path = string_format("%s/%s/index", result, question->site->own);
    struct stat status;
    if (stat(old_path, &status) == 0)
        (void)utimensat(AT_FDCWD, new_path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, status_modified(&status)}, 0);
}

/* Git appends to a log where it is, so the job must not share one with other copies. */
static bool carrier_prepare_result(const struct carrier_question *question, const char *result, struct error *err)
{
    AUTO_COPY_LIST struct copy_list list = {0};
    AUTO_FD int real = open(question->real, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!copy_again(result, COPY_TRUSTED, question->real, COPY_TRUSTED, question->site, err) ||
        !copy_list(&list, question->site, result, COPY_TRUSTED, err))
        return false;
    for (const struct copy_entry *entry = list.items; entry != END_OF(list.items, list.count); entry++) {
        AUTO_FREE char *path = path_join(result, entry->name);
        if (S_ISREG(entry->status.st_mode) && strstr(entry->name, "logs/") && !copy_file(path, real, entry->name, err))
            return false;
    }
    return true;
}

bool carrier_ask(struct carrier_answer *answer, struct workspace *workspace, const struct carrier_question *question,
                 struct error *err)
{
    AUTO_FREE char *directory = site_path(question->site, &workspace->layout);
    AUTO_FREE char *result = path_join(question->folder, CARRY_RESULT);
    bool refresh = string_equal(question->purpose, CARRY_REFRESH);
    const char *program = git_program_for(workspace->git_on_path, refresh ? question->real : question->draft);
    if (!program)
        return error_set(err, ERROR_NOT_FOUND, "git is not installed");
    if (!tree_remove(AT_FDCWD, question->folder, err) || !folder_create(question->folder, err) ||
        (question->real && !carrier_prepare_result(question, result, err)))
        return false;
    const char *const values[] = {question->purpose, program,         question->folder, question->site->own,
                                  question->base,    question->draft, question->real};
    AUTO_BUF struct buf fields = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        field_add(&fields, view_of(values[i]));
    carrier_add_objects(&fields, directory);
    carrier_add_objects(&fields, question->store);
    carrier_add_objects(&fields, question->incoming);
    const struct git_question asked = {.job = "carry", .input = buf_view(&fields), .limit_ms = LIMIT_MS};
    if (!workspace_ask_git(workspace, &answer->fields, &asked, err))
        return false;
    carrier_read(answer);
    /* Only a refresh against the real work tree has made that check. */
    if (question->real && !(refresh && question->base))
        carrier_keep_index_time(question, result);
    return true;
}

bool carrier_finds_same(struct workspace *workspace, const struct site *site, const char *folder, const char *left,
                        const char *right)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    AUTO_FREE char *index = path_join(site->own, "index");
    const struct carrier_question question = {CARRY_COMPARE, site, folder, .base = left, .draft = right};
    if (!copy_compare(&names, left, right, site, NULL))
        return false;
    return !names.count || (names.count == 1 && string_equal(names.items[0], index) &&
                            carrier_ask(&answer, workspace, &question, &(struct error){0}) && answer.same);
}
