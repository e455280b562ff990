#include "tools/agent/repetition.h"

#include <string.h>

enum { USUAL_LIMIT = 5, PASSING_COMMAND_LIMIT = 60 };

static void add_text(struct hasher *hasher, const struct buf *text)
{
    hasher_add(hasher, (struct view){(const char *)&text->len, sizeof text->len});
    hasher_add(hasher, buf_view(text));
}

static struct digest digest_step(const struct entry *answer, const struct entry *last)
{
    struct hasher *hasher = hasher_new();
    for (size_t i = 0; i < answer->call_count; i++) {
        add_text(hasher, &answer->calls[i].name);
        add_text(hasher, &answer->calls[i].arguments);
        add_text(hasher, i + 1 == answer->call_count ? &last->text : &answer[i + 1].text);
    }
    return hasher_finish(hasher);
}

int repetition_note(struct repetition *repetition, const struct entry *answer, const struct entry *last)
{
    struct digest step = digest_step(answer, last);
    int rounds = 1;
    for (int length = 1; length <= REPETITION_LONGEST_CYCLE; length++) {
        int *matched = &repetition->matched[length - 1];
        *matched = digest_equal(&step, &repetition->recent[length - 1]) ? *matched + 1 : 0;
        if (1 + *matched / length > rounds)
            rounds = 1 + *matched / length;
    }
    memmove(repetition->recent + 1, repetition->recent, sizeof repetition->recent - sizeof step);
    repetition->recent[0] = step;
    return rounds;
}

/* Running a command that passes again and again is how one hunts a flaky test, so that gets more patience. */
int repetition_limit(const struct entry *answer, const struct entry *last)
{
    bool passing = answer->call_count == 1 && view_is(buf_view(&answer->calls[0].name), "shell") && !last->failed;
    return passing ? PASSING_COMMAND_LIMIT : USUAL_LIMIT;
}
