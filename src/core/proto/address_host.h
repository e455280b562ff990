/* Names a resolved address, for the workers that resolve. */
#pragma once

#include "core/proto/address.h"

/* The host that names this very address and port. */
struct host address_host(const struct address *address);
