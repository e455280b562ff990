/* Reads the journals that core/store/journal.h writes, in flat memory. */
#pragma once

#include "core/os/line_reader.h"
#include "core/store/journal.h"

/* Return false to stop early. */
typedef bool journal_visitor(void *context, const struct message *event);
/* Streams the events in order. A torn last line is skipped. */
MUST_USE bool journal_read(const char *folder, const char *run_id, journal_visitor *visit, void *context,
                           struct error *err);

/* Opens the newest run whose id starts with `prefix`, of `workspace` unless that is NULL. The caller frees the id. */
MUST_USE bool journal_find(char **run_id, struct line_reader *reader, const char *folder, const char *prefix,
                           const char *workspace, struct error *err);
/* The next line of a journal that may still grow. `json` stays NULL while no further whole line is there. */
MUST_USE bool journal_follow(struct line_reader *reader, struct message *event, struct error *err);
