#include "net/provider/formats.h"

#include "net/provider/chat.h"

static const struct wire_format chat_format = {
    .api = API_CHAT,
    .write_request = chat_write_request,
    .open = chat_open,
    .feed = chat_feed,
    .close = chat_close,
    .explain = fault_from_response,
};

const struct wire_format *const wire_formats[] = {&chat_format, NULL};
