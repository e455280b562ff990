/* How an earlier answer goes back to a server. Servers check the names, ids and arguments of earlier calls, so one bad
 * call echoed as it came would fail every later request. Its result tells the model what was wrong. */
#pragma once

#include "tools/agent/wire.h"

/* Lends `opaque`, the entry's or one of its calls', if it is JSON and this request goes to where it came from.
 * Otherwise the view is empty. */
struct view echo_opaque(const struct model_request *request, const struct entry *entry, const struct buf *opaque);
NEVER_NULL const char *echo_name(const struct call *call);
/* Always a JSON object. */
struct view echo_arguments(const struct call *call);
/* Sets `name` to the id of a call of the entry at `index`. Another server's id may be too long, repeated or in the
 * wrong alphabet, so it is replaced by the call's place in the history: nine letters and digits, as Mistral wants. */
void echo_call_id(cJSON *json, const char *name, const struct model_request *request, size_t index, size_t call);
/* The same for the call that the result at `index` answers. */
void echo_result_id(cJSON *json, const char *name, const struct model_request *request, size_t index);
/* Appends to `list` an object with this `type`, and lends it. */
NEVER_NULL cJSON *echo_typed(cJSON *list, const char *type);
