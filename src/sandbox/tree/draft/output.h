/* Tells output from source. Output is what git ignores: by the real tree's rules for a path that exists there, and by
 * the draft's own for a new one. Nothing that the real index or the draft's tracks is output, nor a folder that holds
 * such a file. If git cannot say what it tracks, nothing is. */
#pragma once

#include "core/base/map.h"
#include "sandbox/tree/workspace/ignores.h"

struct tree;

/* With a number, it ends the name of a job's version of a contested file. That is output if the file is. */
#define OUTPUT_JOB_MARK ".job-"

/* Serves one pass over some names, and does not notice later changes to the rules. */
struct output_rules {
    struct tree *tree;
    struct stack drafted; /* lent */
    struct ignores of_real;
    struct ignores of_draft;
    bool loaded;
    const struct indexed *indexed; /* NULL until it is needed */
    struct map added;              /* what only the draft's index has; read with `indexed` */
    struct map folders;            /* the answer for each folder so far */
};

#define AUTO_OUTPUT_RULES CLEANUP(output_rules_free)

/* `upper` is the open upper folder of a command whose own ignore files count too, or -1. */
struct output_rules output_rules_of(struct tree *tree, int upper);
void output_rules_free(struct output_rules *rules);
/* As `unit` in struct change, for a name in the work tree. */
int output_unit(struct output_rules *rules, const char *name, bool folder);
/* The same for a name that was new when the draft took it, whatever the real tree has there by now. */
int output_unit_of_new(struct output_rules *rules, const char *name, bool folder);
/* The change's `unit`, which is worked out if it is not known. */
int output_unit_of_change(struct output_rules *rules, const struct change *change);
/* False if git could not say what it tracks, so that some output was taken for source. */
bool output_rules_are_sure(const struct output_rules *rules);
