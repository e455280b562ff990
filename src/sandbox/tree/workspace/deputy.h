/* A confined process can neither see the open files of others nor mount anything. So before the tree worker confines
 * itself, it forks a deputy that runs those errands and no others, and that ends when the worker's socket closes. */
#pragma once

#include "core/base/buf.h"

enum errand {
    ERRAND_LIST_OPEN,    /* see holders_ask_deputy */
    ERRAND_LIST_WRITTEN, /* the same, for files that are open for writing */
    ERRAND_SET_TERMS,    /* the terms of view_order.h. It takes them once, and ends if it is sent more */
    ERRAND_START_VIEW,   /* a request of view_order.h, with the stage's descriptors */
};

/* Returns the socket, or -1. */
int deputy_start(void);
/* `fds` is lent, and NULL but for ERRAND_START_VIEW. Sets errno on failure. */
MUST_USE bool deputy_send(int deputy, enum errand errand, struct view text, const int *fds);
/* Reads exactly `size` bytes from either end of the socket. */
MUST_USE bool deputy_receive(int socket, void *bytes, size_t size);
