#include "core/proto/event.h"

static const struct event_descriptor descriptors[] = {
#define X(symbol, name, traits, audited) {symbol, traits, name, audited},
    EVENT_KINDS(X)
#undef X
};

const struct event_descriptor *event_of(const cJSON *json)
{
    const char *type = json_string(json, "type");
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (string_equal(type, descriptors[i].name))
            return &descriptors[i];
    return NULL;
}

const struct event_descriptor *event_descriptor(enum event_kind kind)
{
    return &descriptors[kind];
}

cJSON *event_new(enum event_kind kind)
{
    return message_new(descriptors[kind].name);
}
