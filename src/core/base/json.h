/* JSON as a tree: cJSON behind the strict validator. Use these in place of cJSON's own parsing, lookup and printing.
 * Getters lend, take NULL, and treat a member of the wrong type as absent. Iterate with cJSON_ArrayForEach. */
#pragma once

#include "core/base/json_text.h"
#include "core/base/strings.h"

#include <cjson/cJSON.h>

#define AUTO_JSON CLEANUP(json_free_variable)

void json_free_variable(cJSON **json);
/* The caller owns `*json`. */
MUST_USE bool json_parse(cJSON **json, struct view text, struct error *err);
/* The same, and anything but an object is an error. */
MUST_USE bool json_parse_object(cJSON **json, struct view text, struct error *err);
/* Appends compact text, with strings as json_quote writes them and whole numbers in full. */
void json_write(struct buf *out, const cJSON *json);

cJSON *json_get(const cJSON *object, const char *name);
/* NULL unless it is an array. */
cJSON *json_array(const cJSON *object, const char *name);
/* NULL unless it is a string. */
const char *json_string(const cJSON *object, const char *name);
/* The same, but "" for NULL. */
NEVER_NULL const char *json_text(const cJSON *object, const char *name);
bool json_is(const cJSON *object, const char *name, const char *text);
bool json_true(const cJSON *object, const char *name);
/* `fallback` unless it is a whole number within 2^53. */
int64_t json_integer(const cJSON *object, const char *name, int64_t fallback);
double json_number(const cJSON *object, const char *name, double fallback);
/* Appends the strings of an array member. */
void json_strings(struct strings *out, const cJSON *object, const char *name);

NEVER_NULL cJSON *json_new_object(void);
NEVER_NULL cJSON *json_new_array(void);
NEVER_NULL cJSON *json_copy(const cJSON *json);
/* Sets or replaces a member, or appends to an array if `name` is NULL. Takes ownership of `value` and lends it back. */
NEVER_NULL cJSON *json_set(cJSON *parent, const char *name, cJSON *value);
/* A NULL `text` sets nothing. */
void json_set_string(cJSON *parent, const char *name, const char *text);
/* Repairs bad UTF-8 and NUL. */
void json_set_view(cJSON *parent, const char *name, struct view text);
void json_set_integer(cJSON *parent, const char *name, int64_t value);
void json_set_number(cJSON *parent, const char *name, double value);
void json_set_bool(cJSON *parent, const char *name, bool value);
void json_set_strings(cJSON *parent, const char *name, const struct strings *list);
/* Validated text that json_write repeats byte for byte. */
void json_set_raw(cJSON *parent, const char *name, struct view value);
/* Sets copies of those members that `from` has. `names` ends with NULL. */
void json_copy_members(cJSON *to, const cJSON *from, const char *const *names);
