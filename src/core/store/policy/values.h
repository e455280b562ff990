/* The kinds of value that a policy's keys take. Private to this folder. */
#pragma once

#include "core/base/error.h"

/* Checks `text` and stores it in `field`, whose type is given below. It gets a decoded string, each string of a list in
 * turn, or the text of a number or boolean. */
typedef bool value_store(void *field, const char *text, struct error *err);

value_store store_version;         /* nothing */
value_store store_mode;            /* unsigned */
value_store store_permission_mode; /* enum mode */
value_store store_network;         /* enum network */
value_store store_tier;            /* enum sandbox_tier */
value_store store_sink_type;       /* enum sink_type */
value_store store_detail;          /* bool */
value_store store_boolean;         /* bool */
value_store store_amount;          /* double */
value_store store_count;           /* double */
value_store store_name;            /* struct strings */
value_store store_tool;            /* struct strings */
value_store store_provider;        /* struct strings */
value_store store_string;          /* char * */
value_store store_host;            /* struct host_patterns */
value_store store_expression;      /* struct expressions */
value_store store_glob;            /* struct globs */
value_store store_anchored_glob;   /* struct globs */
