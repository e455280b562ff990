#include "ui/panes/theme.h"

#include "core/base/json.h"
#include "core/proto/names.h"

#include <stdio.h>

enum { THEME_VERSION = 1, BASIC = 8, CUBE_START = 16, CUBE_SIDE = 6, GREY_START = 232, ALL_COLOURS = 256 };

static const char *const colour_names[] = {"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white", NULL};
/* In the order of their bits. */
static const char *const emphasis_names[] = {"bold", "dim", "italic", "underline", "reverse", "strike", NULL};

/* What a tone borrows from when a theme lacks it, so that a short theme is all of a piece. */
static const struct {
    enum tone tone;
    enum tone lender;
    uint8_t emphasis;
} relatives[] = {
    {TONE_BORDER, TONE_MUTED, 0},
    {TONE_FOCUS, TONE_ACCENT, EMPHASIS_BOLD},
    {TONE_HEADING, TONE_TITLE, 0},
    {TONE_CODE, TONE_ACCENT, 0},
    {TONE_LINK, TONE_ACCENT, EMPHASIS_UNDERLINE},
    {TONE_ADDED, TONE_GOOD, 0},
    {TONE_REMOVED, TONE_DANGER, 0},
    {TONE_HUNK, TONE_MUTED, 0},
};

struct view theme_default(void)
{
    static const unsigned char bytes[] = {
#include "themes/default.inc"
    };
    return (struct view){(const char *)bytes, sizeof bytes};
}

/* 0 if the word is no colour. */
static uint16_t colour_named(const char *word)
{
    uint64_t number;
    if (view_to_number(view_of(word), &number) && number < ALL_COLOURS)
        return (uint16_t)(number + 1);
    return (uint16_t)(name_index(colour_names, word) + 1);
}

static bool parse_look(struct look *look, struct view words, struct error *err)
{
    *look = (struct look){0};
    bool behind = false;
    for (struct view piece; view_split(&words, ' ', &piece);) {
        AUTO_FREE char *word = view_copy(piece);
        int emphasis = name_index(emphasis_names, word);
        if (colour_named(word)) {
            *(behind ? &look->background : &look->colour) = colour_named(word);
            behind = false;
        } else if (view_is(piece, "on")) {
            behind = true;
        } else if (emphasis >= 0) {
            look->emphasis |= (uint8_t)(1U << emphasis);
        } else if (piece.len) {
            return error_set(err, ERROR_USAGE,
                             "\"%s\" is neither a colour (a name such as red, or 0 to 255) nor an emphasis", word);
        }
    }
    return !behind || error_set(err, ERROR_USAGE, "a colour must follow \"on\"");
}

static bool parse_tones(struct theme *theme, bool given[TONE_COUNT], struct view text, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    if (!json_parse_object(&json, text, err))
        return false;
    const cJSON *tones = json_get(json, "tones");
    if (json_integer(json, "version", 0) != THEME_VERSION || !cJSON_IsObject(tones))
        return error_set(err, ERROR_USAGE, "a theme needs \"version\": %d and an object \"tones\"", THEME_VERSION);
    (void)snprintf(theme->description, sizeof theme->description, "%s", json_text(json, "description"));
    const cJSON *member;
    cJSON_ArrayForEach(member, tones) {
        int tone = name_index(tone_names, member->string);
        if (tone < 0)
            return error_set(err, ERROR_USAGE, "there is no tone \"%s\"", member->string);
        if (!cJSON_IsString(member))
            return error_set(err, ERROR_USAGE, "\"%s\": expected words in double quotes", member->string);
        if (!parse_look(&theme->tones[tone], view_of(member->valuestring), err))
            return error_prefix(err, "\"%s\"", member->string);
        given[tone] = true;
    }
    return true;
}

static bool lay_over(struct theme *theme, struct view text, struct error *err)
{
    bool given[TONE_COUNT] = {0};
    if (!parse_tones(theme, given, text, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(relatives); i++) {
        if (given[relatives[i].tone] || !given[relatives[i].lender])
            continue;
        theme->tones[relatives[i].tone] = theme->tones[relatives[i].lender];
        theme->tones[relatives[i].tone].emphasis |= relatives[i].emphasis;
        given[relatives[i].tone] = true;
    }
    return true;
}

bool theme_parse(struct theme *theme, struct view text, struct error *err)
{
    *theme = (struct theme){0};
    return lay_over(theme, theme_default(), err) && lay_over(theme, text, err);
}

struct look theme_apply(const struct theme *theme, struct style style)
{
    struct look look = theme->tones[style.tone];
    bool dims = theme->tones[TONE_MUTED].emphasis & EMPHASIS_DIM;
    look.emphasis |= dims ? style.emphasis : (uint8_t)(style.emphasis & ~EMPHASIS_DIM);
    if (style.colour)
        look.colour = style.colour;
    if (!look.colour)
        look.colour = theme->tones[TONE_PLAIN].colour;
    if (!look.background)
        look.background = theme->tones[TONE_PLAIN].background;
    return look;
}

/* By hue. A grey gives 0, since the background that it was meant for is not drawn. */
static uint16_t basic_colour(unsigned index)
{
    unsigned bits = index < CUBE_START ? index % BASIC : 0;
    if (index >= CUBE_START && index < GREY_START) {
        size_t cube = index - CUBE_START;
        size_t levels[] = {cube / CUBE_SIDE / CUBE_SIDE, cube / CUBE_SIDE % CUBE_SIDE, cube % CUBE_SIDE};
        size_t most = size_max(levels[0], size_max(levels[1], levels[2]));
        size_t least = size_min(levels[0], size_min(levels[1], levels[2]));
        for (size_t i = 0; i < COUNT_OF(levels); i++)
            bits |= (unsigned)(2 * levels[i] > most + least) << i;
    }
    return (uint16_t)(bits % (BASIC - 1) ? bits + 1 : 0);
}

struct look look_reduce(struct look look, int colours)
{
    if (colours >= ALL_COLOURS)
        return look;
    look.background = 0;
    if (colours < BASIC)
        look.colour = 0;
    else if (look.colour > BASIC)
        look.colour = basic_colour(look.colour - 1U);
    return look;
}
