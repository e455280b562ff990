/* Writes a run's audit log. Each audited event becomes one line, which holds the hash of the line before it and only
 * the fields that proto/event.h lists for that event. A seal is a signed line, and so vouches for all lines before
 * it. */
#pragma once

#include "core/decide/audit/signing.h"
#include "core/proto/event.h"

/* A new format is one that earlier readers would misread. A new revision records more, and they can still check it. */
enum { AUDIT_FORMAT = 1, AUDIT_REVISION = 3 };

/* The `type` of a seal, which is a line of the log but no event. */
#define AUDIT_SEAL "seal"

struct audit;

/* Creates `folder`/`run_id`.jsonl, and locks it until it is closed, which tells a live run from a dead one. */
MUST_USE bool audit_open(struct audit **audit, const char *folder, const char *run_id, struct error *err);
void audit_close(struct audit *audit);
/* Writes the salt of the log's digests to `folder`/RUN, so that the user can later show what a digest stands for. */
MUST_USE bool audit_save_salt(const struct audit *audit, const char *folder, struct error *err);
/* Turns signing on; call it before the first record. A seal will then follow each `turn_end` and the `result`. Unless
 * `state` is NULL, the run is also listed in the ledger in that folder. `signer` must outlive the log. */
void audit_sign_with(struct audit *audit, const struct signer *signer, const char *state);
/* Whether the final seal has been written, after which the log accepts nothing more. */
bool audit_is_finished(const struct audit *audit);
/* From now on, the log keeps the text of each command as well as its digest. */
void audit_keep_in_full(struct audit *audit);

/* Appends the audited fields of the event, if it has any. A failure leaves no partial line, and a later record may
 * succeed. `effects` is empty, or a JSON list of what audit_project_effect wrote, which then becomes the record's
 * `effects`. */
MUST_USE bool audit_record(struct audit *audit, const cJSON *event, struct view effects, struct error *err);
/* Appends what the log keeps of one effect of a `decision`. */
void audit_project_effect(const struct audit *audit, struct buf *out, const cJSON *effect);
/* Appends the paths that must be synced for the log to be on the disk: its own, its folder's and the ledger's. */
void audit_list_files(struct strings *paths, const struct audit *audit);
/* Makes what has been recorded survive a power cut. */
MUST_USE bool audit_sync(struct audit *audit, struct error *err);
/* The SHA-256 of the last line, which may be a seal. */
const struct digest *audit_head(const struct audit *audit);
