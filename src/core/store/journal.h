/* The journal: a run's whole event stream, private to the user. Replay and resume read it. One JSON line an event,
 * after a first line that carries the format's version. */
#pragma once

#include "core/os/lines.h"
#include "core/proto/event.h"

enum { JOURNAL_FORMAT = 1 };
/* The member that holds an event's body. */
#define JOURNAL_BODY "body_base64"

struct journal;

/* The caller frees it. */
NEVER_NULL char *journal_path(const char *folder, const char *run_id);
MUST_USE bool journal_open(struct journal **journal, const char *folder, const char *run_id, struct error *err);
void journal_close(struct journal *journal);
/* The line is in the kernel when this returns, so it survives `kill -9`. A failure leaves no torn line. */
MUST_USE bool journal_append(struct journal *journal, const cJSON *event, struct view body, struct error *err);
