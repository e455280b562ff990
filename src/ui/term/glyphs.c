#include "ui/term/glyphs.h"

#include "core/base/utf8.h"

#include <stdlib.h>

bool glyphs_unicode_wanted(void)
{
    struct view type = view_of(getenv("TERM"));
    if (string_equal(getenv("LC_ALL"), "C") || string_equal(getenv("LC_ALL"), "POSIX") ||
        (view_starts(type, "vt") && !view_starts(type, "vte")))
        return false;
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    struct view locale = {0};
    for (size_t i = 0; !locale.len && i < COUNT_OF(names); i++)
        locale = view_of(getenv(names[i]));
    size_t dot = view_find_byte(locale, '.');
    return dot == NOT_FOUND || view_is_caseless(view_slice(locale, dot + 1, dot + 4), "utf");
}

char glyphs_stand_in(uint32_t code, struct style style)
{
    static const wchar_t signs[] = L"╭╮╰╯┌┐└┘├┤┬┴┼─━│┃┆▌█›»▸▾…·•✓✗±●◐○■↑↓→←↵";
    static const char stand_ins[] = "+++++++++++++-=||:|#>>>v~.*+x~*oo#^v><$";
    _Static_assert(COUNT_OF(signs) == sizeof stand_ins, "each sign has a stand-in");
    if (code < 0x80)
        return (char)code;
    /* A command or a path must not seem to hold a character that it does not. */
    const wchar_t *sign = style.tone == TONE_TITLE ? NULL : wcschr(signs, (wchar_t)code);
    return (char)(sign ? stand_ins[sign - signs] : '?');
}

void glyphs_of(wchar_t glyphs[GLYPHS_MAX], const struct cell *cell, bool unicode)
{
    size_t count = 0;
    glyphs[0] = L' ';
    for (struct view rest = view_of(cell->text); rest.len;) {
        uint32_t code;
        rest = view_from(rest, utf8_decode(rest, &code));
        glyphs[count++] = (wchar_t)code;
    }
    if (!unicode || wcswidth(glyphs, count) != cell->width) {
        if (!unicode)
            glyphs[0] = (unsigned char)glyphs_stand_in((uint32_t)glyphs[0], cell->style);
        if (wcwidth(glyphs[0]) < 1 || wcwidth(glyphs[0]) > cell->width)
            glyphs[0] = L'?';
        count = 1;
        if (wcwidth(glyphs[0]) < cell->width)
            glyphs[count++] = L' ';
    }
    glyphs[count] = L'\0';
}
