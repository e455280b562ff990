#include "ui/panes/theme.h"

#include "core/base/json.h"
#include "core/proto/names.h"

enum { THEME_VERSION = 1 };

static const char *const colour_names[] = {"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white", NULL};
/* In the order of their bits. */
static const char *const emphasis_names[] = {"bold", "dim", "italic", "underline", "reverse", "strike", NULL};

struct view theme_default(void)
{
    static const unsigned char bytes[] = {
#include "themes/default.inc"
    };
    return (struct view){(const char *)bytes, sizeof bytes};
}

static bool parse_look(struct style *style, struct view words, struct error *err)
{
    for (struct view piece; view_split(&words, ' ', &piece);) {
        AUTO_FREE char *word = view_copy(piece);
        int emphasis = name_index(emphasis_names, word);
        int colour = name_index(colour_names, word);
        uint64_t number;
        if (emphasis >= 0)
            style->emphasis |= (uint8_t)(1U << emphasis);
        else if (colour >= 0)
            style->colour = (uint16_t)(colour + 1);
        else if (view_to_number(piece, &number) && number <= UINT8_MAX)
            style->colour = (uint16_t)(number + 1);
        else
            return error_set(err, ERROR_USAGE, "\"%s\" is neither a colour nor an emphasis", word);
    }
    return true;
}

bool theme_parse(struct theme *theme, struct view text, struct error *err)
{
    AUTO_JSON cJSON *json = NULL;
    *theme = (struct theme){0};
    if (!json_parse_object(&json, text, err))
        return error_prefix(err, "the theme is invalid");
    const cJSON *tones = json_get(json, "tones");
    if (json_integer(json, "version", 0) != THEME_VERSION || !cJSON_IsObject(tones))
        return error_set(err, ERROR_USAGE, "a theme needs \"version\": %d and an object \"tones\"", THEME_VERSION);
    const cJSON *member;
    cJSON_ArrayForEach(member, tones) {
        int tone = name_index(tone_names, member->string);
        if (tone < 0 || !cJSON_IsString(member))
            return error_set(err, ERROR_USAGE, "the theme's \"%s\" is no tone, or is not text", member->string);
        if (!parse_look(&theme->tones[tone], view_of(member->valuestring), err))
            return error_prefix(err, "the theme's \"%s\"", member->string);
    }
    return true;
}

struct style theme_apply(const struct theme *theme, struct style style)
{
    style.emphasis |= theme->tones[style.tone].emphasis;
    if (!style.colour)
        style.colour = theme->tones[style.tone].colour;
    return style;
}
