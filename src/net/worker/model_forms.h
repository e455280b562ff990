/* All that a model request may hold, for each API. These are allow-lists down to the last part of a message, because
 * providers keep adding members that search the web, fetch a URL, keep state or route to another model. */
#pragma once

#include "core/proto/names.h"

enum value_form {
    VALUE_PLAIN,  /* no object and no list */
    VALUE_DATA,   /* anything: a call's arguments, or what a provider sent and wants back */
    VALUE_SCHEMA, /* a JSON Schema that refers to nothing outside itself */
    VALUE_OBJECT, /* of one of `forms` */
    VALUE_LIST,   /* of such objects */
    VALUE_PLAIN_OR_LIST,
};

/* An object's form is a table of these that ends with a NULL name. Among several, its first member tells them apart. */
struct member_form {
    const char *name;
    const char *only; /* if set, the JSON text that the value must be, and the member is required */
    bool required;
    enum value_form value;
    const struct member_form *const *forms; /* ends with NULL */
};

NEVER_NULL const struct member_form *model_form_of(enum api api);
