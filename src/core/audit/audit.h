/* The audit log: one hash-chained line for each audited event, holding only the fields that proto/event.h declares. */
#pragma once

#include "core/base/digest.h"
#include "core/proto/event.h"

enum { AUDIT_FORMAT = 1 };

struct audit;

/* Creates `folder`/`run_id`.jsonl. */
MUST_USE bool audit_open(struct audit **audit, const char *folder, const char *run_id, struct error *err);
void audit_close(struct audit *audit);
/* Writes the salt of the log's digests to `folder`/RUN, so that the user can later show what a digest stands for. */
MUST_USE bool audit_save_salt(const struct audit *audit, const char *folder, struct error *err);
/* From now on, commands are kept as text too. */
void audit_keep_in_full(struct audit *audit);

/* Appends the event's projection, if it has one. A failure leaves no torn line, and a later record may succeed. */
MUST_USE bool audit_record(struct audit *audit, const cJSON *event, struct error *err);
/* Makes what has been recorded survive a power cut. */
MUST_USE bool audit_sync(struct audit *audit, struct error *err);
/* The SHA-256 of the last line. */
const struct digest *audit_head(const struct audit *audit);
