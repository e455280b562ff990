#include "ui/term/glyphs.h"

#include "core/base/utf8.h"

static wchar_t to_ascii(wchar_t glyph)
{
    static const wchar_t signs[] = L"╭╮╰╯─│┆▌›▸…·•✓✗±●◐○■↑↓→";
    static const wchar_t stand_ins[] = L"++++-|:|>>~.*+x~*oo#^v>";
    _Static_assert(sizeof signs == sizeof stand_ins, "each sign has a stand-in");
    const wchar_t *sign = wcschr(signs, glyph);
    return sign ? stand_ins[sign - signs] : glyph < 0x80 ? glyph : L'?';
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
            glyphs[0] = to_ascii(glyphs[0]);
        if (wcwidth(glyphs[0]) < 1 || wcwidth(glyphs[0]) > cell->width)
            glyphs[0] = L'?';
        count = 1;
        if (wcwidth(glyphs[0]) < cell->width)
            glyphs[count++] = L' ';
    }
    glyphs[count] = L'\0';
}
