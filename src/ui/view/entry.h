/* One item of the conversation, and its rows, which are wrapped again only when the item or the width changes. */
#pragma once

#include "ui/text/markdown.h"
#include "ui/text/transcript.h"

enum entry_kind { ENTRY_PROMPT, ENTRY_ANSWER, ENTRY_REASONING, ENTRY_RECEIPT, ENTRY_COMMAND };

struct entry {
    enum entry_kind kind;
    bool spaced;              /* a blank row goes before it */
    struct buf text;          /* the prompt, answer, reasoning or command; a receipt's detail */
    struct line mark;         /* receipts and commands: the sign in the margin, which the model's text cannot reach */
    struct line headline;     /* receipts and commands */
    struct transcript output; /* commands */
    size_t output_bytes;      /* commands: the memory that `output` takes, once it has ended */
    struct line ending;       /* commands */
    int64_t action;           /* commands; 0 once it has ended */
    bool timed;               /* commands other than background jobs */
    int64_t started_ms;       /* those: when the screen first knew of it */
    int64_t elapsed_s;
    struct buf result; /* receipts: the start of what the tool gave the model */
    bool allowed;      /* receipts: of an action that went ahead unasked, so that `result` may follow */
    int64_t request;   /* receipts: the request that this proposes, or 0 */
    bool unlisted; /* the pane leaves it out: an answered proposal, or an unfinished plan, which has its own place */
    bool flipped;  /* the person has folded or unfolded this one by itself */

    size_t width; /* of `rows`; set it to 0 after any change */
    bool expanded;
    bool foldable; /* its rows depend on `expanded` */
    struct lines rows;
    struct markdown markdown;
    size_t settled; /* answers and reasoning: how many of `rows` are final */
};

void entry_free(struct entry *entry);
/* Starts the headline afresh with `verb`, beside `mark` in the margin. */
void entry_set_headline(struct entry *entry, enum tone tone, const char *mark, const char *verb);
/* Lent until the next call. Unless `expanded`, long reasoning, output and details are folded. */
const struct lines *entry_rows(struct entry *entry, size_t width, bool expanded);
