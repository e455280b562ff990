/* A terminal's bytes as key presses, clicks and pastes. The result does not depend on how the bytes were split. */
#pragma once

#include "core/base/buf.h"

#define CONTROL(letter) ((uint32_t)(letter)&0x1f)

/* Any other code is a character, or a control byte. */
enum {
    PRESS_ESCAPE = 0x1b,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_BACK_TAB,
    PRESS_PASTE,
    PRESS_CLICK,   /* the left button went down */
    PRESS_RELEASE, /* and came up */
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
    PRESS_OTHER_MOUSE,
    PRESS_UNKNOWN,
};

struct press {
    uint32_t code;
    bool alt;           /* also stands for Ctrl with an arrow, and Shift with Enter */
    struct view text;   /* a paste's, cut just past what the input holds; lent until the next call */
    size_t column, row; /* the mouse's, from 0 */
};

/* A zeroed keyboard is valid. Append what was read to `bytes`. */
struct keyboard {
    struct buf bytes;
    bool pasting;
    struct buf paste;
};

void keyboard_free(struct keyboard *keyboard);
/* False if no whole press is there. `quiet` says that nothing more came for a moment, so a lone ESC is the key. */
bool keyboard_next(struct keyboard *keyboard, struct press *press, bool quiet);
/* Whether such a moment of quiet would settle anything. */
bool keyboard_undecided(const struct keyboard *keyboard);
