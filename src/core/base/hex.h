/* Bytes as hexadecimal digits. */
#pragma once

#include "core/base/buf.h"

void hex_encode(struct buf *out, struct view bytes);
/* The value of a hexadecimal digit, or -1. */
int hex_digit(char digit);
