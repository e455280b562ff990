/* The jobs of holdfast-git that work on copies of a git directory, for a draft. docs/protocol.md describes them.
 *
 * A copy has the shape of a git directory, without objects and submodules. Its `config` is Holdfast's own, so git obeys
 * nothing that a command wrote. The repository's config lies beside it, as data. */
#pragma once

#define CARRY_SETTINGS "holdfast-settings"

/* In the job's folder. */
#define CARRY_RESULT "result"    /* a copy of the real side, which the job changes */
#define CARRY_MADE "made"        /* has a folder `objects`, with those that it wrote on the way */
#define CARRY_IMPORTED "objects" /* the objects that a landing needs, named by what they hold */
#define CARRY_BLOBS "blobs"      /* the content of each version */

/* The fields of the question, in order. Paths are absolute. */
enum carry_field {
    CARRY_PURPOSE,
    CARRY_PROGRAM, /* git */
    CARRY_FOLDER,  /* the only one that the job can write */
    CARRY_OWN,     /* "worktrees/NAME" for a linked work tree, else "" */
    CARRY_BASE,
    CARRY_DRAFT,
    CARRY_REAL,
    CARRY_REAL_OBJECTS,
    CARRY_DRAFT_OBJECTS,
    CARRY_STEP_OBJECTS,
    CARRY_FIELDS,
};

/* Whether the indexes of the base and the draft have the same entries. */
#define CARRY_COMPARE "compare"
/* Does to the result all that the draft did to its base. */
#define CARRY_FOLLOW "follow"
/* The same for a step, whose real side is the draft as it has become while the step ran. */
#define CARRY_JOIN "join"
/* The same for what may land, with its objects and a description. */
#define CARRY_LAND "land"
/* The same for a repository that only the draft has. */
#define CARRY_LAND_NEW "land new"
/* Lists the versions that lead from the base's HEAD to the draft's. */
#define CARRY_BETWEEN "between"
/* Renews what the result's index remembers of files. The base and the draft are work trees, or empty. */
#define CARRY_REFRESH "refresh"

/* Begins a CARRY_STAYS that is no file's name. */
#define CARRY_SETTING "the setting "

/* Ends a CARRY_HELD. Its reason is a merge, a rebase or the like, on either side. */
#define CARRY_BUSY " must be finished or aborted first"
/* Ends one too. The draft has switched to other history, and the person has committed or switched since. Without
 * --merge git refuses, or with --force loses uncommitted edits. */
#define CARRY_APART ", so the draft must first switch back, with git switch --merge in a command of its own"

/* The tags of the answer's fields. */
enum carry_answer {
    CARRY_SAME = '=',
    CARRY_HELD = 'h',      /* why the two sides cannot be joined now; nothing else was done */
    CARRY_UNDER_WAY = 'u', /* the draft is in the middle of a merge, a rebase or the like */
    CARRY_NOTE = 'n',      /* a sentence about how the two sides were joined */
    CARRY_STAYS = 's',     /* the name of a file or a setting that does not land */
    CARRY_TEXT = 't',      /* lines that say what the landing does */
    CARRY_ADDED = 'a',     /* a path in the draft's index that the base's lacks; also with CARRY_HELD */
    CARRY_RECORD = 'r',    /* fields: a name in the git directory, and what it holds before and after */
    /* Fields: a path in the work tree, the commit or "index", "1" if it starts from what the real side has, and for
     * each of before and after: the mode in octal, the size, the SHA-256 or a submodule's commit, and the offset in
     * CARRY_BLOBS. */
    CARRY_VERSION = 'v',
};
