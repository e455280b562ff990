/* The screen as a state machine: messages and key presses go in; a grid and ops come out. It does no I/O and reads no
 * clock, so a test can drive all of it. A zeroed ui is valid. */
#pragma once

#include "ui/panes/completion.h"
#include "ui/panes/diff.h"
#include "ui/panes/draft_edit.h"
#include "ui/panes/draft_review.h"
#include "ui/panes/find.h"
#include "ui/panes/mouse.h"
#include "ui/panes/picker.h"
#include "ui/panes/recall.h"
#include "ui/panes/theme.h"
#include "ui/view/scene.h"

/* In the order that Tab visits them. */
enum pane_id { PANE_CONVERSATION, PANE_APPROVALS, PANE_DIFF, PANE_BOUNDARIES, PANE_COUNT };

/* A window onto rows, and how far down they have been shown without a gap. */
struct scroll {
    size_t first;
    size_t seen;
    size_t width; /* at which `seen` was counted */
    bool all_seen;
};

/* A row of the conversation. An entry is named by its lasting number, so that the view stays put while text streams. */
struct anchor {
    size_t entry;
    size_t row;
};

/* What the person has been shown of the request in front. */
struct review {
    int64_t request;
    bool visible;     /* in the last frame */
    int64_t shown_ms; /* since when, without a break */
    bool action_seen;
    bool grant_seen;
    bool answered;
    struct scroll text;
    struct sheet diff;
    bool diff_aside;     /* the Diff pane shows what has landed instead */
    struct area buttons; /* where their row was last drawn */
    unsigned button_set; /* a bit for each that it held */
    int64_t buttons_ms;  /* since when */
    int64_t pressed_ms;  /* when one went down, if that could count; else 0 */
    struct lines rows;   /* the request in words, at `width` */
    size_t width;
    size_t edition;     /* a draft's: the sum of its revision and choices that the rows tell of */
    bool names_wanted;  /* a draft's: its diff is out of sight, and the rows have room for the files' names */
    bool names_listed;  /* and they hold them */
    size_t action_rows; /* how many of them hold the action */
    size_t grant_rows;  /* and how many reach to the end of the grant */
    size_t lead_rows;   /* and how many come before a long list of files */
};

enum setup_step { SETUP_OFF, SETUP_CHOICE, SETUP_URL, SETUP_MODEL };

struct setup {
    enum setup_step step;
    size_t choice;
    struct field url;
    struct field model;
    cJSON *chosen; /* the last `setup` op, or NULL */
};

struct ui {
    struct scene scene;
    cJSON *hello;
    cJSON *outbox;
    struct theme theme;
    bool dirty;        /* the next frame would differ */
    bool repaint;      /* the person asked for the terminal to be painted afresh */
    bool mouse;        /* the terminal should report it */
    const char *alert; /* why the person is wanted, until the terminal has said so; a literal */
    int64_t now_ms;

    enum pane_id focus;
    bool pane_chosen;              /* the person has moved the focus since the request in front appeared */
    struct area areas[PANE_COUNT]; /* inside each frame, as last drawn; empty if the pane was not */
    struct clickables clickables;
    size_t input_width;
    bool expanded;
    bool held; /* the conversation stays at `anchor`, and does not follow its end */
    struct anchor anchor;
    struct area page; /* where the conversation's entries were last drawn */
    struct find find;
    int64_t frame_ms;
    int64_t wake_ms; /* when a running command's clock or a key's pause needs the next frame, or 0 */
    struct diff_view diff;
    struct scroll boundaries;
    size_t boundary_rows; /* how many the pane last asked for */
    size_t boundary_row;  /* the selected one */
    bool boundary_open;
    bool boundaries_focused; /* when last drawn */
    struct review review;
    struct consent consent;
    struct editing editing;
    cJSON *resolving;      /* the prompt that follows once the draft has taken its conflicts in, or NULL */
    size_t conflicts_were; /* when that was asked for */
    struct setup setup;
    struct picker picker;

    struct field input;
    struct recall recall;
    struct completion completion;
    struct field answer;
    int64_t pasting_until_ms;
    struct strings queued;  /* prompts sent that no turn has taken up yet */
    char *hint;             /* shown until the next key */
    int64_t question;       /* the call whose question the next text replies to, or 0 */
    struct strings choices; /* that it offers */
    bool detached;          /* the watched run has ended */
    bool quit_armed;
    bool rewind_armed; /* the last key was an Esc that had nothing to interrupt */
};

#define AUTO_UI CLEANUP(ui_free)

void ui_free(struct ui *ui);
/* `hello`, or an event. */
void ui_receive(struct ui *ui, const cJSON *json, struct view body);
void ui_press(struct ui *ui, const struct press *press, int64_t now_ms);
/* Draws on a blank grid. What it draws counts as seen, so the caller must show every frame. */
void ui_draw(struct ui *ui, struct grid *grid, int64_t now_ms);
/* The screen has been out of sight, as after Ctrl-Z. */
void ui_hidden(struct ui *ui);
/* Sends a prompt; on the first-run screen, leaves it as the input. */
void ui_prompt(struct ui *ui, struct view text);

/* Queues an op, and lends it so that fields can be added. */
NEVER_NULL cJSON *ui_send(struct ui *ui, const char *type);
/* The same for a whole op, which it takes. */
NEVER_NULL cJSON *ui_send_op(struct ui *ui, cJSON *op);
/* The oldest op, which the caller frees, or NULL. */
cJSON *ui_take_op(struct ui *ui);
