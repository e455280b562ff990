/* The table of the ops that the person's own client may send, with the function that serves each. */
#pragma once

#include "core/gate/client.h"

extern const struct client_role ops_person;
