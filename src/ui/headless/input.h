/* Standard input may never end, so a wait for it also watches for the end of the run: a time limit, a signal or a
 * failed start. */
#pragma once

enum input_state {
    INPUT_NONE, /* the time passed, or a signal came */
    INPUT_READY,
    INPUT_RUN_ENDED,
};

/* `gate` is its socket. A wait of -1 has no end. */
enum input_state input_wait(int gate, int wait_ms);
