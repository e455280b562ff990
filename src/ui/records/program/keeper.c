#include "ui/records/program/keeper.h"

#include "core/os/child.h"

#include <stdarg.h>
#include <stdio.h>

struct service *keeper_open(struct loop *loop, const struct strings *readable, const struct strings *writable,
                            const struct service_setup *setup)
{
    struct error err;
    bool confined =
        confine_worker(&(struct confinement){.powers = POWER_FILES, .readable = readable, .writable = writable}, &err);
    return service_open(loop, CHILD_CHANNEL_FD, setup, confined ? NULL : &err);
}

void keeper_reply(struct task *task, cJSON *fields, const char *level, const char *format, ...)
{
    char text[KIB(4)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!fields)
        fields = json_new_object();
    json_set_view(fields, level, view_of(text));
    task_reply(task, NULL, fields, VIEW(""));
}

void keeper_serve_finish(void *context, struct task *task, struct message *order)
{
    (void)context, (void)order;
    task_reply(task, NULL, NULL, VIEW(""));
}
