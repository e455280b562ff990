/* One input, played against the real gate in a scratch folder. docs/testing.md describes the script that an input is.
 *
 * The gate and its workers are the real code, run as the simulated processes of processes.h. The sandbox, the network
 * and the confined readers behind the workers are stand-ins, and each checks the gate's promises before it acts. */
#pragma once

#include "core/gate/gate.h"
#include "core/os/loop.h"
#include "fuzz.h"

#define MODEL_ID "m"
#define ENDPOINT_HOST "model.invalid"
#define DENIED_HOST "denied.invalid"
#define DENIED_COMMAND "forbidden"
#define MCP_SERVER "tools"
#define MCP_PINNED_TOOL "{\"name\":\"echo\",\"inputSchema\":{\"type\":\"object\"}}"

/* What the person really did, to hold against what the gate says that they did. */
struct person {
    struct strings approved; /* the hashes of those requests */
    struct strings modes;    /* that they started in or switched to */
    struct strings commands; /* that they typed */
    bool granted;            /* some answer was `grant` */
    bool undid;              /* they asked for an undo, a redo or a rewind */
};

/* The audit log, as far as it has been read from the disk. */
struct record {
    int fd;         /* open once `permits` is set */
    cJSON *asking;  /* the decisions that need an approval */
    cJSON *permits; /* the effects that were allowed, and that no worker has performed yet */
    bool started;
    enum mode mode;
};

struct trial {
    const cJSON *setting; /* the script's first line */
    enum api api;
    char *project;
    char *home;
    /* Both derive from the input's digest, so no input can spell them. */
    char *secret;
    char *key;
    struct person person;
    struct record record;
};

/* The wrapped functions take no context. */
extern struct trial trial;

void fuzz_requests(struct view input);

/* scene.c: the files, the policy and the config. */
void scene_build(struct view input);
/* Requires that every protected file is as it was, and removes the scratch folder. */
void scene_remove(void);
/* The name of each file that the scene starts with; NULL after the last. */
const char *scene_file(size_t index);
/* Appends what that file holds at the start. */
void scene_content(struct buf *out, const char *name);
bool scene_denies_tool(const char *tool);

/* players.c: the agent and the person, who follow the script. Opening fills in the gate's two children. */
void players_open(struct gate_parts *parts, struct view script);
void players_close(void);
/* Sends and receives what can be, and goes on with the script if nothing else has `moved`. */
void players_take_turn(bool moved);

/* lies.c: has a worker tell this lie, in place of any that is still untold. */
void lies_prepare(const cJSON *description);
/* Whether this worker, or with NULL any, has lied. A few promises rest on a worker's word, and end there. */
bool lies_told_by(const char *worker);
void lies_forget(void);

/* record.c: what the audit log allows. Catching up allocates, so no simulated process may do it. */
void record_catch_up(void);
/* Requires an unused permit for an effect of this kind whose `field` is `value`, and uses it up. The caller owns the
 * effect, which also has `called`, the tool of its call, and `approved` if the person said yes to it. A NULL
 * `field` takes any of that kind. */
NEVER_NULL cJSON *record_take_permit(const char *kind, const char *field, const char *value);
/* Requires that the person said yes to this very effect, or gave some grant that may cover it. */
void record_require_consent(const cJSON *permit);
void record_free(void);

/* model.c: what a provider would do with a request. */
void fuzz_model(struct view input);
void model_require_inert(struct view body, enum api api);

/* isolation.c: from here on, the kernel refuses this process every socket that it did not pair, every program, and
 * every signal to another process. */
void isolation_enter(void);
/* The steady clock stands still but for this. */
void isolation_pass_time(int64_t ms);

/* main.c: notes that an input got this far. What no input reached is printed at the end. */
void milestone(const char *name);

static inline bool holds(struct view text, const char *part)
{
    return view_find(text, view_of(part)) != NOT_FOUND;
}
