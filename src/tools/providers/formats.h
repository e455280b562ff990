/* The model APIs that Holdfast speaks: bytes to structs and back, with no sockets. */
#pragma once

struct wire_format;

/* Ends with NULL. */
extern const struct wire_format *const wire_formats[];
