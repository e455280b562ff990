/* One job that carries a draft's changes over: what the draft did to its base is done again to a copy of the real side.
 * Where both sides changed one thing, the person's stands, and the draft's commits get a branch of their own. */
#pragma once

#include "sandbox/reader/git/carry.h"
#include "sandbox/reader/git/carry/linux/side.h"

struct carry {
    const char *folder;
    char *imported;
    bool landing; /* what may not land is left out */
    bool fresh;   /* the real side is an empty repository that the landing creates */
    struct side base;
    struct side draft;
    struct side real;
    struct side result;
    bool joining;     /* for CARRY_JOIN */
    bool shares_base; /* the base is the real side, and owns nothing */
    bool shares_tree; /* the result's tree is the draft's */
    struct buf answer;
    struct buf settings;   /* lines about the settings that were carried over */
    struct buf mentioned;  /* a line for each commit that the files of an operation name */
    struct strings staged; /* the paths whose entries in the index were changed */
    struct error *err;
};

/* Serves the question on standard input, and confines this process first. */
MUST_USE bool carry_serve(struct error *err);
PRINTF_LIKE(3, 4) void carry_say(struct carry *carry, enum carry_answer tag, const char *format, ...);
/* Writes a new file in place of any that is there, which other copies may share. */
MUST_USE bool carry_write(const char *path, struct view content, struct error *err);

/* Says CARRY_HELD if the draft's HEAD cannot follow the person's commits, as its files do. */
bool carry_is_apart(struct carry *carry);

/* The stages, in order. Each reads `base`, `draft` and `real`, and changes `result`. */
MUST_USE bool carry_shallow(struct carry *carry);
MUST_USE bool carry_refs(struct carry *carry);
MUST_USE bool carry_stash(struct carry *carry);
/* It then reads `result`. */
MUST_USE bool carry_files(struct carry *carry);
MUST_USE bool carry_settings(struct carry *carry);
MUST_USE bool carry_index(struct carry *carry);
/* In place of all the stages, for a draft that is held: only says which paths it has begun to track. */
MUST_USE bool carry_list_added(struct carry *carry);
/* After it, `result` reads only the real objects and those whose hashes were checked. */
MUST_USE bool carry_import(struct carry *carry, struct buf *tips);
MUST_USE bool carry_describe(struct carry *carry);
/* A whole job: see CARRY_BETWEEN. */
MUST_USE bool carry_list_between(struct carry *carry);
/* `tips` is what carry_import gave. */
MUST_USE bool carry_list_versions(struct carry *carry, struct view tips, struct buf *text);
