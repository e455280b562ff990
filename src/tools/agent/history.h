/* The conversation as the model sees it, in no provider's format. Entries are only appended, or cut off by a
 * rewind, so each request begins with an earlier one: prompt caches hit, and signed reasoning stays valid. */
#pragma once

#include "core/base/json.h"

enum { HISTORY_VERSION = 1 };

struct call {
    struct buf id;
    struct buf name;
    struct buf arguments; /* the model's own text, which need not be JSON */
    struct buf opaque;    /* as in the entry */
    bool damaged;         /* the arguments arrived with bytes that are not text */
};

/* A wire format meets only the first four: window.h turns the others into ENTRY_USER. */
enum entry_kind {
    ENTRY_SYSTEM,
    ENTRY_USER, /* begins a turn */
    ENTRY_ASSISTANT,
    ENTRY_RESULT,
    ENTRY_INTERJECTION, /* what the person typed during a turn */
    ENTRY_SUMMARY,      /* a compaction: its text is sent in place of all between the system prompt and itself */
};

/* A zeroed entry is valid. */
struct entry {
    enum entry_kind kind;
    struct buf text;

    /* ENTRY_ASSISTANT; and ENTRY_SYSTEM keeps the tool list in `opaque` */
    struct call *calls;
    size_t call_count;
    struct buf opaque; /* reasoning and signatures, as JSON text that only the wire format reads */
    struct buf source; /* who produced `opaque`; nobody else is sent it */

    /* ENTRY_RESULT */
    struct buf call_id;
    bool failed;
};

/* The first entry is the only ENTRY_SYSTEM. An entry with calls is followed by one result for each, in order. */
struct history {
    struct entry *entries;
    size_t count;
};

#define AUTO_ENTRY CLEANUP(history_entry_free)

void history_entry_free(struct entry *entry);
/* Appends the entry as the body of a `history` event. */
void history_entry_write(struct buf *out, const struct entry *entry);
/* The reverse. Free `entry` either way. */
MUST_USE bool history_entry_read(struct entry *entry, const cJSON *json, struct error *err);

void agent_history_free(struct history *history);
/* Takes what `entry` owns and zeroes it. Calls with a missing or repeated id get a new one. The result is lent until
 * the next append, and its `calls` for as long as the history. */
NEVER_NULL const struct entry *history_append(struct history *history, struct entry *entry);
/* Drops all but the first `count` entries. The system prompt stays. */
void history_keep(struct history *history, int64_t count);
/* Drops the last `turns` prompts with all that follows them, and appends the entry that says so as the body of a
 * `history` event: its role is "rewind", and `keep` is the number of entries that remain. */
void history_rewind(struct history *history, struct buf *out, int64_t turns);
/* The bytes of text and arguments, all of which a server must count as input. */
size_t history_size(const struct history *history);
