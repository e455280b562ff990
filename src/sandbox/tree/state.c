#include "sandbox/tree/state.h"

#include "core/proto/tree.h"

static void tree_encode_tracked(struct buf *fields, const struct tracked *tracked)
{
    AUTO_FREE char *stamp = string_format("%llu", (unsigned long long)tracked->stamp);
    if (tracked->pinned)
        field_add_tagged(fields, TREE_INDEX_PINNED, view_of(stamp));
    if (tracked->settled)
        field_add_tagged(fields, TREE_INDEX_SETTLED, VIEW(""));
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&tracked->names, &position));)
        field_add_tagged(fields, TREE_TRACKED, view_of(entry->key));
}

void tree_send_rules(struct tree *tree, const char *warning)
{
    AUTO_BUF struct buf fields = {0};
    for (const char *tag = PATH_LIST_TAGS; *tag; tag++) {
        const struct strings *list = path_rules_list(&tree->rules, *tag);
        for (size_t i = 0; i < list->count; i++)
            field_add_tagged(&fields, *tag, view_of(list->items[i]));
    }
    if (tree->rules.within_skill)
        field_add_tagged(&fields, PATH_WITHIN_SKILL, VIEW(""));
    tree_encode_tracked(&fields, &tree->workspace->tracked);
    AUTO_JSON cJSON *notice = message_new("rules");
    if (warning)
        json_set_view(notice, "warning", view_of(warning));
    peer_send(service_peer(tree->service), notice, buf_view(&fields));
}

void tree_renew_rules(struct tree *tree)
{
    size_t count = tree->rules.own.count + tree->rules.sealed.count;
    own_paths_renew(&tree->rules, &tree->config, &tree->folders, tree->layout);
    if (tree->rules.own.count + tree->rules.sealed.count != count)
        tree_send_rules(tree, NULL);
}
