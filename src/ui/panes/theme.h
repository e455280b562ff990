/* Themes: how each tone looks. docs/screen.md gives the format. */
#pragma once

#include "core/base/error.h"
#include "core/base/view.h"
#include "ui/text/style.h"

/* For each tone, its `emphasis` and `colour`. */
struct theme {
    struct style tones[TONE_COUNT];
};

/* The text of themes/default.json, built in. */
struct view theme_default(void);
MUST_USE bool theme_parse(struct theme *theme, struct view text, struct error *err);
/* `style` with its tone's emphasis and colour filled in. */
struct style theme_apply(const struct theme *theme, struct style style);
