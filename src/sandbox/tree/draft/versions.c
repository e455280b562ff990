#include "sandbox/tree/draft/versions.h"

#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/git_reader.h"

void version_free(struct version *version)
{
    buf_free(&version->text);
}

void version_set(struct version *version, const struct node *node)
{
    version->node = *node;
    version->loaded = false;
    buf_truncate(&version->text, 0);
}

static bool version_read(struct version *version, const struct versions *versions, const char *part, const char *name)
{
    AUTO_FREE char *source = manifest_path(&versions->tree->draft->manifest, part, name);
    const struct change change = {.place = drafting_place(versions->name, false), .source = source};
    buf_truncate(&version->text, 0);
    if (!change_load(&version->text, &change, DRAFT_MAX_MERGED, NULL))
        return false;
    struct digest found = digest_of(buf_view(&version->text));
    return digest_equal(&found, &version->node.digest);
}

static bool version_find(struct version *version, const struct versions *versions)
{
    const struct held *held = manifest_held(&versions->tree->draft->manifest, versions->name);
    if (node_same_content(&held->now, &version->node) && version_read(version, versions, "layer", versions->name))
        return true;
    for (const struct past_item *item = history_newest(versions->history, view_of(versions->name)); item;
         item = item->earlier) {
        if (!node_same_content(&item->before->now, &version->node))
            continue;
        AUTO_FREE char *object = history_object(item);
        if (version_read(version, versions, "kept", object))
            return true;
    }
    const struct draft_path as_base = {.name = drafting_place(versions->name, false).name, .held.base = version->node};
    buf_truncate(&version->text, 0);
    return drafting_load_base(&version->text, versions->tree, &as_base);
}

bool version_load(struct version *version, const struct versions *versions)
{
    bool has_content = version->node.kind == NODE_FILE || version->node.kind == NODE_LINK;
    version->loaded =
        version->loaded || !has_content || (version->node.size <= DRAFT_MAX_MERGED && version_find(version, versions));
    return version->loaded;
}

static bool version_merge(struct version *version, const struct versions *versions, struct version *from,
                          struct version *to)
{
    struct version *const sides[] = {from, version, to};
    AUTO_BUF struct buf texts = {0};
    AUTO_BUF struct buf merged = {0};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i]->node.kind != NODE_FILE || !version_load(sides[i], versions))
            return false;
        field_add(&texts, buf_view(&sides[i]->text));
    }
    const struct git_question question = {.job = "merge", .input = buf_view(&texts)};
    if (!workspace_ask_git(versions->tree->workspace, &merged, &question, NULL))
        return false;
    buf_truncate(&version->text, 0);
    buf_append(&version->text, buf_view(&merged));
    version->node.size = merged.len;
    version->node.digest = digest_of(buf_view(&merged));
    return true;
}

bool version_follow(struct version *version, const struct versions *versions, struct version *from, struct version *to)
{
    bool own_mode = version->node.kind == to->node.kind && version->node.mode != from->node.mode;
    unsigned mode = own_mode ? version->node.mode : to->node.mode;
    if (node_same_content(&version->node, &from->node)) {
        version_set(version, &to->node);
        buf_append(&version->text, buf_view(&to->text));
        version->loaded = to->loaded;
    } else if (!node_same_content(&from->node, &to->node) && !node_same_content(&version->node, &to->node) &&
               !version_merge(version, versions, from, to)) {
        return false;
    }
    if (version->node.kind == to->node.kind)
        version->node.mode = mode;
    return true;
}
