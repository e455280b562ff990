/* Runs the person's editor on their draft, on the terminal that the ui has let go of. */
#pragma once

#include "core/base/json.h"
#include "core/os/terminal.h"

#include <sys/types.h>

struct run;

/* Zero is valid. */
struct editor {
    struct strings words; /* found once, before any command has run; empty if `missing` says why not */
    struct strings search_path;
    struct error missing;
    pid_t pid; /* 0 unless it is open */
    char *file;
    int64_t uses;
    int64_t closed_ms;
    struct terminal_state terminal;
};

/* Also for a moment after its end: the signal of the key that ended it may be handled later. */
bool editor_has_terminal(const struct editor *editor);
void editor_locate(struct run *run);
/* The op `edit`. Every one is answered with `edited`. */
void editor_serve(struct run *run, const cJSON *op);
/* Ends an editor that is still open, and waits for it. */
void editor_close(struct run *run);
