#include "ui/records/program/keeper.h"

#include "core/os/child.h"
#include "core/os/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct service *keeper_open(struct loop *loop, const struct strings *readable, const struct strings *writable,
                            const struct service_setup *setup)
{
    struct error err;
    bool confined =
        confine_worker(&(struct confinement){.powers = POWER_FILES, .readable = readable, .writable = writable}, &err);
    return service_open(loop, CHILD_CHANNEL_FD, setup, confined ? NULL : &err);
}

void keeper_reply(struct task *task, const char *level, const char *format, ...)
{
    char text[KIB(4)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cJSON *fields = json_new_object();
    json_set_view(fields, level, view_of(text));
    task_reply(task, NULL, fields, VIEW(""));
}

void keeper_finish(struct service *service)
{
    /* The locks go first, because the gate takes the end of the channel for the end of this process. */
    process_close_from(CHILD_CHANNEL_FD + 1);
    peer_finish_sending(service_peer(service));
    _exit(STATUS_DONE);
}
