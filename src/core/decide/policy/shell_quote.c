#include "core/decide/policy/shell_quote.h"

#include "core/decide/policy/shell.h"

#include <string.h>

void shell_quote(struct buf *out, const char *word)
{
    if (*word && !word[strspn(word, SHELL_NAME_BYTES "@%+=:,./-")] && !shell_is_prefix(word)) {
        buf_append_string(out, word);
        return;
    }
    buf_append_byte(out, '\'');
    for (; *word; word++)
        buf_append(out, *word == '\'' ? VIEW("'\\''") : (struct view){word, 1});
    buf_append_byte(out, '\'');
}
