#include "ui/text/charset.h"

#include "core/base/strings.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

static bool unicode_is_wanted(void)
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

/* Only the character type: numbers must keep the form that JSON gives them. */
void charset_choose(void)
{
    static const char *const names[] = {"", "C.UTF-8", "en_US.UTF-8"};
    for (size_t i = 0; unicode_is_wanted() && i < COUNT_OF(names); i++)
        if (setlocale(LC_CTYPE, names[i]) && string_equal(nl_langinfo(CODESET), "UTF-8"))
            return;
    (void)setlocale(LC_CTYPE, "C");
}
