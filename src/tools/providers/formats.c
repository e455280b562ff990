#include "tools/providers/formats.h"

#include "tools/providers/chat.h"
#include "tools/providers/decoder.h"
#include "tools/providers/fault.h"
#include "tools/providers/messages.h"
#include "tools/providers/responses.h"

#define SHARED .feed = decoder_feed, .close = decoder_close, .explain = fault_from_response

static const struct wire_format chat = {
    .api = API_CHAT, .write_request = chat_write_request, .open = chat_open, SHARED};
static const struct wire_format responses = {
    .api = API_RESPONSES, .write_request = responses_write_request, .open = responses_open, SHARED};
static const struct wire_format messages = {
    .api = API_MESSAGES, .signs_tools = true, .write_request = messages_write_request, .open = messages_open, SHARED};

const struct wire_format *const wire_formats[] = {&chat, &responses, &messages, NULL};
