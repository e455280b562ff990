#include "sandbox/tree/undo/undo_news.h"

#include "core/base/escape.h"
#include "core/base/utf8.h"
#include "core/os/clock.h"
#include "core/proto/git_part.h"
#include "sandbox/tree/undo/undo_drafts.h"

enum { MAX_TOLD_NAMES = 40 };

static void news_describe(struct buf *note, const struct undo_record *record)
{
    size_t count = 0;
    bool git = false;
    buf_format(note, "The developer %s earlier changes, so read these again before relying on them:",
               record->kind == UNDO_UNDO ? "undid" : "redid");
    for (size_t i = 0; i < record->count; i++) {
        const struct undo_entry *entry = &record->entries[i];
        struct view directory;
        if (git_part_of(entry->name, &directory) != GIT_PART_NONE) {
            git = true;
        } else if (++count <= MAX_TOLD_NAMES) {
            buf_append_byte(note, ' ');
            utf8_escape(note, view_of(entry->name), ESCAPE_LINE);
            buf_append_string(note, entry->after.kind == NODE_ABSENT ? " (removed);" : " (restored);");
        }
    }
    if (count > MAX_TOLD_NAMES)
        buf_format(note, " %zu more;", count - MAX_TOLD_NAMES);
    buf_append_string(note, git ? " git's refs or index.\n" : "\n");
}

static void news_describe_all(struct buf *note, struct tree *tree, int64_t since_ms)
{
    const char *workspace = tree->layout->roots[0].path;
    AUTO_UNDO_LOG struct undo_log log = {0};
    struct error err;
    if (undo_store_restored_ms(tree->folders.undo, workspace) >= since_ms &&
        !(undo_store_peek(&log, tree->folders.undo, workspace, &err) &&
          undo_drafts_add_records(&log, tree, false, &err)))
        buf_append_string(note, "The developer undid or redid changes, so read files again before relying on them.");
    for (size_t i = 0; i < log.count; i++) {
        const struct undo_record *record = &log.records[i];
        if (record->landed && (record->kind == UNDO_UNDO || record->kind == UNDO_REDO) && record->count &&
            record->time_ms >= since_ms)
            news_describe(note, record);
    }
}

cJSON *undo_news_describe(struct tree *tree, const cJSON *query)
{
    const cJSON *past = json_get(query, "past");
    cJSON *news = json_new_object();
    AUTO_BUF struct buf note = {0};
    json_set_integer(news, "updated_ms", clock_wall_ms());
    json_set_bool(news, "rewound", false);
    if (!json_true(query, "first"))
        news_describe_all(&note, tree, json_integer(past, "updated_ms", 0));
    if (json_true(past, "rewound"))
        buf_append_string(&note, "The conversation was rewound, and files may hold the work of the turns removed.");
    if (note.len)
        json_set_view(news, "note", view_trim(buf_view(&note)));
    return news;
}
