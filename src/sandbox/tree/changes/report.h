/* What the worker tells the gate about changes. The gate decides what becomes an event. docs/protocol.md lists them. */
#pragma once

#include "core/os/service.h"
#include "sandbox/tree/changes/survey.h"

/* For the person. `level` is "info" or "warning". */
PRINTF_LIKE(3, 4) void report_notice(struct task *task, const char *level, const char *format, ...);
/* A new `refusal` or `violation`, by a built-in rule. `kind` is that of the effect. */
NEVER_NULL cJSON *report_new_refusal(const char *type, const char *kind, const char *rule, const char *path);
/* For the model, or for the output of `holdfast undo`. */
void report_words(struct task *task, const char *start, const char *text, const char *end);
/* Sends what the judge and the record need of each change, in batches that the gate can take without a pause. */
void report_changes(struct task *task, const struct changes *changes, const struct survey *survey);
/* Sends the old and the new content of the listed changes, for diffs. */
void report_diffs(struct tree *tree, struct task *task, const struct survey *survey);
/* Sends each change that a command made directly, after the file's content if that is still its `after`. */
void report_direct(struct tree *tree, struct task *task, const struct changes *changes);
