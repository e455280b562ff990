#include "ui/panes/keyboard.h"

#include "core/base/utf8.h"
#include "ui/text/composer.h"

#define PASTE_END VIEW("\033[201~")

enum { MAX_SEQUENCE = 64, PASTE_START = 200, OTHER_KEY = 27 };
enum { LEFT_BUTTON = 0, OLD_RELEASE = 3, WHEEL_UP = 64, WHEEL_DOWN = 65, OLD_MOUSE_BYTES = 6 };

/* By last byte and, for `~`, first parameter. */
static const struct {
    char last;
    uint8_t number;
    uint32_t code;
} sequences[] = {
    {'A', 0, PRESS_UP},     {'B', 0, PRESS_DOWN}, {'C', 0, PRESS_RIGHT},           {'D', 0, PRESS_LEFT},
    {'H', 0, PRESS_HOME},   {'F', 0, PRESS_END},  {'Z', 0, PRESS_BACK_TAB},        {'~', 1, PRESS_HOME},
    {'~', 3, PRESS_DELETE}, {'~', 4, PRESS_END},  {'~', 5, PRESS_PAGE_UP},         {'~', 6, PRESS_PAGE_DOWN},
    {'~', 7, PRESS_HOME},   {'~', 8, PRESS_END},  {'~', PASTE_START, PRESS_PASTE},
};

void keyboard_free(struct keyboard *keyboard)
{
    buf_free(&keyboard->bytes);
    buf_free(&keyboard->paste);
}

bool keyboard_undecided(const struct keyboard *keyboard)
{
    return keyboard->bytes.len && !keyboard->pasting;
}

static struct press interpret_mouse(uint64_t button, uint64_t column, uint64_t row, bool down)
{
    struct press press = {.code = PRESS_OTHER_MOUSE, .column = (size_t)column - 1, .row = (size_t)row - 1};
    if (button == LEFT_BUTTON || button == OLD_RELEASE)
        press.code = down && button == LEFT_BUTTON ? PRESS_CLICK : PRESS_RELEASE;
    if (down && (button == WHEEL_UP || button == WHEEL_DOWN))
        press.code = button == WHEEL_UP ? PRESS_WHEEL_UP : PRESS_WHEEL_DOWN;
    return press;
}

static struct press keyboard_interpret(struct view parameters, char last)
{
    bool mouse = view_starts(parameters, "<") && (last == 'M' || last == 'm');
    parameters = view_from(parameters, mouse);
    uint64_t numbers[3] = {0};
    struct view piece;
    for (size_t i = 0; i < COUNT_OF(numbers) && view_split(&parameters, ';', &piece); i++)
        if (!view_to_number(piece, &numbers[i]))
            return (struct press){.code = PRESS_UNKNOWN};
    if (mouse)
        return interpret_mouse(numbers[0], numbers[1], numbers[2], last == 'M');
    bool modified = numbers[1] > 1;
    /* The two ways in which terminals report a modified Enter. */
    if ((last == 'u' && numbers[0] == '\r') || (last == '~' && numbers[0] == OTHER_KEY && numbers[2] == '\r'))
        return (struct press){.code = '\r', .alt = modified};
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        if (sequences[i].last == last && (last != '~' || sequences[i].number == numbers[0]))
            return (struct press){.code = sequences[i].code, .alt = modified};
    return (struct press){.code = PRESS_UNKNOWN};
}

/* Each returns the bytes used, or 0 if more are needed. */
static size_t decode_sequence(struct press *press, struct view bytes)
{
    size_t end = 2;
    while (end < bytes.len && end < MAX_SEQUENCE && bytes.data[end] >= ' ' && bytes.data[end] < '@')
        end++;
    if (end == bytes.len)
        return 0;
    *press = keyboard_interpret(view_slice(bytes, 2, end), bytes.data[end]);
    return end + 1;
}

/* A terminal that lacks the SGR form reports three raw bytes, which must not be taken for typing. */
static size_t decode_old_mouse(struct press *press, struct view bytes)
{
    if (bytes.len < OLD_MOUSE_BYTES)
        return 0;
    const uint8_t *raw = (const uint8_t *)bytes.data + 3;
    *press = interpret_mouse((uint8_t)(raw[0] - ' '), (uint8_t)(raw[1] - ' '), (uint8_t)(raw[2] - ' '), true);
    return OLD_MOUSE_BYTES;
}

static size_t decode_character(struct press *press, struct view bytes)
{
    if (!utf8_complete(bytes))
        return 0;
    size_t len = utf8_decode(bytes, &press->code);
    if (press->code == UTF8_INVALID)
        press->code = PRESS_UNKNOWN;
    return len;
}

static size_t keyboard_decode(struct press *press, struct view bytes)
{
    if (bytes.data[0] != PRESS_ESCAPE || view_starts(bytes, "\033\033"))
        return decode_character(press, bytes);
    if (view_starts(bytes, "\033[M"))
        return decode_old_mouse(press, bytes);
    if (view_starts(bytes, "\033[") || view_starts(bytes, "\033O"))
        return decode_sequence(press, bytes);
    size_t len = bytes.len > 1 ? decode_character(press, view_from(bytes, 1)) : 0;
    press->alt = true;
    return len ? len + 1 : 0;
}

static bool continue_paste(struct keyboard *keyboard, struct press *press)
{
    struct view bytes = buf_view(&keyboard->bytes);
    size_t end = view_find(bytes, PASTE_END);
    keyboard->pasting = end == NOT_FOUND;
    size_t len = keyboard->pasting ? bytes.len - size_min(bytes.len, PASTE_END.len) : end;
    buf_append(&keyboard->paste, view_slice(bytes, 0, size_min(len, COMPOSER_MAX_BYTES + 1 - keyboard->paste.len)));
    buf_consume(&keyboard->bytes, keyboard->pasting ? len : len + PASTE_END.len);
    *press = (struct press){.code = PRESS_PASTE, .text = buf_view(&keyboard->paste)};
    return !keyboard->pasting;
}

bool keyboard_next(struct keyboard *keyboard, struct press *press, bool quiet)
{
    struct view bytes = buf_view(&keyboard->bytes);
    *press = (struct press){0};
    if (!bytes.len)
        return false;
    if (keyboard->pasting)
        return continue_paste(keyboard, press);
    size_t len = keyboard_decode(press, bytes);
    if (!len && !quiet)
        return false;
    if (!len)
        *press = (struct press){.code = view_is(bytes, "\033") ? PRESS_ESCAPE : PRESS_UNKNOWN};
    buf_consume(&keyboard->bytes, len ? len : bytes.len);
    if (press->code != PRESS_PASTE)
        return true;
    buf_truncate(&keyboard->paste, 0);
    return continue_paste(keyboard, press);
}
