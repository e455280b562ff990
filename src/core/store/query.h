/* One query to holdfast-store, as the function that answers it sees it. */
#pragma once

#include "core/store/config.h"
#include "core/store/queries.h"

struct query {
    const struct store_context *store;
    const struct message *asked;
    struct config config;
    struct message reply; /* it is sent with a failure too */
};
