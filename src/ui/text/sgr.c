#include "ui/text/sgr.h"

#include <string.h>

enum { MAX_PARAMETERS = 32, MAX_SEQUENCE = 96 };

struct parameters {
    unsigned values[MAX_PARAMETERS];
    bool attached[MAX_PARAMETERS]; /* after a colon: it belongs to the one before */
    size_t count;
};

/* Black and white are each unreadable on one kind of background, so they become the theme's own text colour. */
static uint16_t palette_colour(unsigned index)
{
    bool neutral = index == 0 || index == 7 || index == 15 || index == 16 || index == 231;
    return neutral || index > 255 ? 0 : (uint16_t)(index + 1);
}

/* The nearest of the colour cube's six levels. */
static unsigned cube_level(unsigned value)
{
    return value < 48 ? 0 : value < 115 ? 1 : ((unsigned)size_min(value, 255) - 35) / 40;
}

/* Reads "5;N" or "2;R;G;B" from `at`, and returns the position after it. */
static size_t read_colour(uint16_t *colour, const struct parameters *parameters, size_t at)
{
    const unsigned *values = parameters->values;
    size_t left = parameters->count - at;
    if (left >= 2 && values[at] == 5) {
        *colour = palette_colour(values[at + 1]);
        return at + 2;
    }
    if (left < 4 || values[at] != 2)
        return parameters->count;
    /* The form with colons may name a colour space first. */
    at += left >= 5 && parameters->attached[at + 4] ? 2 : 1;
    *colour =
        palette_colour(16 + 36 * cube_level(values[at]) + 6 * cube_level(values[at + 1]) + cube_level(values[at + 2]));
    return at + 3;
}

static void apply_code(struct style *style, unsigned code)
{
    static const struct {
        unsigned on, off;
        uint8_t emphasis;
    } switches[] = {
        {1, 22, EMPHASIS_BOLD},      {2, 22, EMPHASIS_DIM},     {3, 23, EMPHASIS_ITALIC},
        {4, 24, EMPHASIS_UNDERLINE}, {7, 27, EMPHASIS_REVERSE}, {9, 29, EMPHASIS_STRIKE},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (code == switches[i].on)
            style->emphasis |= switches[i].emphasis;
        if (code == switches[i].off)
            style->emphasis &= (uint8_t)~switches[i].emphasis;
    }
    if (code == 0)
        *style = STYLE(style->tone);
    else if (code == 39)
        style->colour = 0;
    else if (code >= 30 && code <= 37)
        style->colour = palette_colour(code - 30);
    else if (code >= 90 && code <= 97)
        style->colour = palette_colour(code - 90 + 8);
}

static void apply_all(struct style *style, const struct parameters *parameters)
{
    for (size_t at = 0; at < parameters->count;) {
        bool attached = parameters->attached[at];
        unsigned code = parameters->values[at++];
        uint16_t ignored;
        if (attached)
            continue;
        if (code == 38 || code == 48 || code == 58)
            at = read_colour(code == 38 ? &style->colour : &ignored, parameters, at);
        else
            apply_code(style, code);
    }
}

size_t sgr_apply(struct style *style, struct view text)
{
    /* Compilers, grep and tput send these with their colours. Here they have nothing to do. */
    static const char *const companions[] = {"\x1b[K", "\x1b[0K", "\x1b[2K", "\x1b(B"};
    for (size_t i = 0; i < COUNT_OF(companions); i++)
        if (view_starts(text, companions[i]))
            return strlen(companions[i]);
    if (!view_starts(text, "\x1b["))
        return 0;
    struct parameters parameters = {.count = 1};
    for (size_t at = 2; at < size_min(text.len, MAX_SEQUENCE); at++) {
        char byte = text.data[at];
        unsigned *value = &parameters.values[parameters.count - 1];
        if (byte == 'm') {
            apply_all(style, &parameters);
            return at + 1;
        }
        if (byte >= '0' && byte <= '9' && *value < 100)
            *value = *value * 10 + (unsigned)(byte - '0');
        else if ((byte == ';' || byte == ':') && parameters.count < MAX_PARAMETERS)
            parameters.attached[parameters.count++] = byte == ':';
        else
            break;
    }
    return 0;
}
