/* Standard input may never end, so a wait for it also watches for the end of the run: a time limit, a signal or a
 * failed start. */
#pragma once

#include "core/base/buf.h"

enum input_state {
    INPUT_NONE, /* the time passed, or a signal came */
    INPUT_READY,
    INPUT_RUN_ENDED,
};

/* `gate` is its socket. A wait of -1 has no end. */
enum input_state input_wait(int gate, int wait_ms);
/* Waits a few seconds for a first byte, or for the end. True if neither came. */
bool input_stays_silent(int gate);
/* Reads to the end, however long that takes. Unless the person `asked` for the input, it says so when it has to wait,
 * and a descriptor that is not open for reading counts as empty. */
MUST_USE bool input_read(struct buf *bytes, int gate, bool asked, struct error *err);
/* Prints a warning about the input on standard error. */
void input_warn(const char *warning);

/* Whether standard input is a pipe, or a file with something left in it. A confined process cannot tell. */
bool input_is_piped(void);
/* For such input: whether bytes wait in it. It takes none. */
bool input_is_unread(void);
