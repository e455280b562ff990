/* Events in words, for the text output. All of it is escaped. */
#pragma once

#include "core/proto/event.h"
#include "ui/headless/printer.h"

void progress_add(struct printer *printer, enum event_kind kind, const cJSON *event);
/* "holdfast: " with `label` and `message`, unless the last complaint had the same message. */
void progress_complain(struct printer *printer, const char *label, const char *message);
/* Why a `result` is a failure, if it is one. */
void progress_failure(struct printer *printer, const cJSON *result);
