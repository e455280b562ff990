/* The ui's channel: the table of what a person's client may send. */
#pragma once

#include "core/gate/client.h"

extern const struct client_role ops_person;
