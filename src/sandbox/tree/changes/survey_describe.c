/* A survey as events carry it, and as the model is told it. */
#include "sandbox/tree/changes/survey.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SUMS = 50, MAX_NAMED = 8 };

struct sum {
    struct view folder;
    int64_t added;
    int64_t modified;
    int64_t removed;
    int64_t own;
};

void survey_annotate(cJSON *json, const struct survey *survey, size_t index)
{
    const struct remark *remark = &survey->remarks[index];
    bool removed = survey->changes->items[index].after.kind == NODE_ABSENT;
    json_set_string(json, "guarded", remark->guard);
    json_set_string(json, "in_git", remark->in_git);
    if (remark->ignored)
        json_set_bool(json, "ignored", true);
    if (remark->touch)
        json_set_bool(json, "touched", true);
    if (remark->twin)
        json_set_view(json, removed ? "renamed_to" : "renamed_from", view_of(remark->twin));
}

static size_t survey_count_shown(const struct survey *survey, enum showing showing)
{
    size_t count = 0;
    for (size_t i = 0; i < survey->changes->count; i++)
        count += survey->remarks[i].showing == showing;
    return count;
}

static struct view survey_folder_of(const struct remark *remark, const char *name)
{
    const char *slash = strrchr(name, '/');
    if (remark->folder)
        return view_of(remark->folder);
    return slash ? (struct view){name, (size_t)(slash - name)} : VIEW(".");
}

/* `sums` has room for one more than MAX_SUMS: the last, with no name, takes all further folders. */
static size_t survey_add_up(struct sum *sums, const struct survey *survey)
{
    size_t count = 0;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        if (survey->remarks[i].showing != SHOWN_IGNORED)
            continue;
        struct view folder = survey_folder_of(&survey->remarks[i], change->place.name);
        size_t at = 0;
        while (at < size_min(count, MAX_SUMS) && !view_equal(sums[at].folder, folder))
            at++;
        if (at == count)
            sums[count++] = (struct sum){.folder = at < MAX_SUMS ? folder : VIEW("")};
        sums[at].added += change->before.kind == NODE_ABSENT;
        sums[at].removed += change->after.kind == NODE_ABSENT;
        sums[at].modified += change->before.kind != NODE_ABSENT && change->after.kind != NODE_ABSENT;
        sums[at].own += !survey->remarks[i].output;
    }
    return count;
}

cJSON *survey_summarise(const struct survey *survey)
{
    cJSON *summary = json_new_object();
    size_t in_git = survey_count_shown(survey, SHOWN_GIT);
    json_set_integer(summary, "files",
                     (int64_t)(survey->changes->count - survey_count_shown(survey, SHOWN_IMPLIED) - in_git));
    struct sum sums[MAX_SUMS + 1];
    size_t count = survey_add_up(sums, survey);
    cJSON *list = count ? json_set(summary, "ignored", json_new_array()) : NULL;
    for (size_t i = 0; i < count; i++) {
        cJSON *item = json_set(list, NULL, json_new_object());
        json_set_view(item, "folder", sums[i].folder);
        json_set_integer(item, "added", sums[i].added);
        json_set_integer(item, "modified", sums[i].modified);
        json_set_integer(item, "removed", sums[i].removed);
        json_set_integer(item, "own", sums[i].own);
    }
    if (in_git)
        json_set_view(summary, "git",
                      survey->git.len ? view_trim(buf_view(&survey->git)) : VIEW("objects or state; no ref moves"));
    return summary;
}

static void survey_separate(struct buf *out, size_t start, const char *separator)
{
    if (out->len > start)
        buf_append_string(out, separator);
}

static void survey_phrase_listed(struct buf *out, const struct survey *survey)
{
    size_t start = out->len;
    size_t count = 0;
    for (size_t i = 0; i < survey->changes->count; i++) {
        const struct change *change = &survey->changes->items[i];
        const char *verb = change->before.kind == NODE_ABSENT ? "added" : "modified";
        if (survey->remarks[i].showing != SHOWN_LISTED || ++count > MAX_NAMED)
            continue;
        survey_separate(out, start, ", ");
        buf_format(out, "%s %.200s", change->after.kind == NODE_ABSENT ? "removed" : verb, change->place.name);
    }
    if (count > MAX_NAMED)
        buf_format(out, " and %zu more", count - MAX_NAMED);
}

void survey_phrase(struct buf *out, const struct survey *survey)
{
    size_t start = out->len;
    size_t ignored = survey_count_shown(survey, SHOWN_IGNORED);
    survey_phrase_listed(out, survey);
    if (ignored) {
        survey_separate(out, start, "; ");
        buf_format(out, "%zu ignored file%s", ignored, ignored == 1 ? "" : "s");
    }
    size_t touched = 0;
    for (size_t i = 0; i < survey->changes->count; i++)
        touched += survey->remarks[i].touch;
    if (touched) {
        survey_separate(out, start, "; ");
        buf_format(out, "a new time for %zu file%s", touched, touched == 1 ? "" : "s");
    }
    if (survey_count_shown(survey, SHOWN_GIT)) {
        survey_separate(out, start, "; ");
        buf_append_string(out, "git's own data");
    }
}
