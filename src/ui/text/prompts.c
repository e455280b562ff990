#include "ui/text/prompts.h"

enum { MAX_PROMPTS = 500 };
#define MAX_PROMPT_BYTES KIB(16)

bool prompts_remember(struct strings *prompts, struct view prompt)
{
    if (prompt.len > MAX_PROMPT_BYTES)
        return false;
    for (size_t i = prompts->count; i--;)
        if (view_is(prompt, prompts->items[i]))
            strings_remove(prompts, i);
    strings_take(prompts, view_copy(prompt));
    while (prompts->count > MAX_PROMPTS)
        strings_remove(prompts, 0);
    return true;
}
