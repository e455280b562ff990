/* Themes: how each tone looks. docs/themes.md gives the format. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"
#include "ui/text/style.h"

/* A colour is 1 + an index into the 256, or 0 for the terminal's own. */
struct look {
    uint8_t emphasis; /* enum emphasis */
    uint16_t colour;
    uint16_t background;
};

struct theme {
    struct look tones[TONE_COUNT];
    char description[128];
};

/* The text of themes/default.json, built in. */
struct view theme_default(void);
/* A tone that `text` lacks is taken from a related one that it has, or else from the default theme. */
MUST_USE bool theme_parse(struct theme *theme, struct view text, struct error *err);
struct look theme_apply(const struct theme *theme, struct style style);
/* The nearest that a terminal with this many colours can show. With fewer than 256 there are no backgrounds. */
struct look look_reduce(struct look look, int colours);
