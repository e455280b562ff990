#include "sandbox/launch/countdown.h"

#include "core/os/clock.h"

static void countdown_on_due(void *context, int detail)
{
    (void)detail;
    struct countdown *countdown = context;
    countdown->timer = NULL;
    countdown->expired = true;
    countdown->expire(countdown->context);
}

void countdown_run(struct countdown *countdown, bool running)
{
    if (running && !countdown->timer && !countdown->expired) {
        countdown->since_ms = clock_steady_ms();
        countdown->timer =
            loop_timer(countdown->loop, countdown->left_ms > 0 ? countdown->left_ms : 0, countdown_on_due, countdown);
    } else if (!running && countdown->timer) {
        countdown->left_ms -= clock_steady_ms() - countdown->since_ms;
        watch_cancel(&countdown->timer);
    }
}
