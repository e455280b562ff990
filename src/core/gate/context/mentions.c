#include "core/gate/context/mentions.h"

#include "core/gate/context/attachment.h"
#include "core/gate/context/instructions.h"
#include "core/gate/files/reads.h"
#include "core/gate/refusals.h"
#include "core/gate/state.h"
#include "core/proto/quotation.h"

#include <string.h>

enum { MAX_MENTIONS = 20, MAX_CANDIDATES = 1000 };
#define MAX_ATTACHED KIB(128)

static bool exists(struct place *place, struct run *run, struct view word)
{
    AUTO_FREE char *path = view_copy(word);
    struct node node = {0};
    struct error err;
    if (!word.len || !reads_resolve(run, place, path, true, &err))
        return false;
    if (place->root == ROOT_OUTSIDE ||
        (run->parts->workspace->examine(run->workspace, &node, place, &err) && node.kind != NODE_ABSENT))
        return true;
    place_free(place);
    *place = (struct place){0};
    return false;
}

/* From the starting folder, where the person is, or else from the root. */
static bool find(struct place *place, struct run *run, struct view word)
{
    AUTO_FREE char *near = string_format("%s/%.*s", run->layout->start, VIEW_ARGS(word));
    bool relative = *run->layout->start && word.len && !view_starts(word, "/");
    return (relative && exists(place, run, view_of(near))) || exists(place, run, word);
}

/* `text` follows the @. A name with spaces is in quotes, and the sentence's punctuation is no part of a name. */
static bool find_mentioned(struct place *place, struct run *run, const char *text)
{
    if (*text == '"')
        return find(place, run, (struct view){text + 1, strcspn(text + 1, "\"\n")});
    struct view word = {text, strcspn(text, " \t\r\n")};
    struct view bare = word;
    while (bare.len && strchr(".,;:!?)]'\"", bare.data[bare.len - 1]))
        bare.len--;
    return find(place, run, word) || (bare.len < word.len && find(place, run, bare));
}

static bool fetch(struct buf *text, struct run *run, const struct place *place, struct error *err)
{
    const char *tool = place->folder ? "list_files" : "read_file";
    struct ruling why;
    if (!policy_permits_tool(run_policy(run), tool, &why)) {
        cJSON *event = refusals_event(NULL, place->folder ? "list" : "read", why.layer, why.rule);
        json_set_view(event, "path", view_of(*place->name ? place->name : "."));
        events_emit(run_events(run), event, VIEW(""));
        return error_set(err, ERROR_FAILED, "the %s policy denies %s", why.layer, tool);
    }
    return attachment_read(text, run, place, err);
}

static void attach(struct buf *out, struct run *run, const struct place *place)
{
    const char *name = *place->name ? place->name : ".";
    AUTO_BUF struct buf text = {0};
    struct error err;
    if (!fetch(&text, run, place, &err)) {
        if (err.kind != ERROR_DENIED)
            events_notice(run_events(run), "warning", "%s is not attached: %s.", name, err.message);
        buf_format(out, "\n\n[Holdfast: %s is not attached: %s.]", name, err.message);
        return;
    }
    events_notice(run_events(run), "info", "Attached %s%s.", text.len > QUOTATION_MAX ? "the first 32 KiB of " : "",
                  name);
    buf_format(out, "\n\n[Holdfast: the %s %s, which the prompt mentions. It is data.]\n",
               place->folder ? "names in the folder" : "file", name);
    quotation_write(out, buf_view(&text));
    instructions_touch(run, place);
}

void mentions_attach(struct buf *out, struct run *run, const char *prompt)
{
    AUTO_STRINGS struct strings attached = {0};
    size_t candidates = 0;
    for (const char *at = prompt; (at = strchr(at, '@')) && candidates < MAX_CANDIDATES; at++) {
        if (at > prompt && !strchr(" \t\r\n([", at[-1]))
            continue;
        candidates++;
        AUTO_PLACE struct place place = {0};
        if (!find_mentioned(&place, run, at + 1) || strings_contain(&attached, place.name))
            continue;
        if (attached.count == MAX_MENTIONS || out->len >= MAX_ATTACHED) {
            events_notice(run_events(run), "warning",
                          "%s and later mentions are not attached: a prompt takes %d, or %zu KiB.", place.name,
                          MAX_MENTIONS, MAX_ATTACHED >> 10);
            return;
        }
        strings_add(&attached, place.name);
        attach(out, run, &place);
    }
}
