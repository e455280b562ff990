/* Gathers the reasoning in a Chat Completions stream, so that it can go back in the form in which it came. */
#pragma once

#include "core/base/json.h"

enum reasoning_form {
    REASONING_NONE,
    REASONING_CONTENT, /* `reasoning_content`: DeepSeek, xAI, llama.cpp */
    REASONING_PLAIN,   /* `reasoning`: Groq, Ollama, vLLM, OpenRouter */
    REASONING_PARTS,   /* `thinking` parts of `content`: Mistral */
};

/* A zeroed one is valid. */
struct chat_reasoning {
    enum reasoning_form form;
    struct buf text;
    struct buf details;     /* OpenRouter's finished `reasoning_details`, joined by commas */
    cJSON *open;            /* the detail that is still arriving, with raw members */
    const char *open_field; /* the member of it that grows */
    int64_t open_index;
    struct buf open_text;
};

void chat_reasoning_free(struct chat_reasoning *reasoning);
/* Takes what a `delta` holds of it, and lends the readable text that is new. */
struct view chat_reasoning_add(struct chat_reasoning *reasoning, struct view delta);
/* Appends the entry's opaque part, if there was reasoning. `said` is the answer's text. */
void chat_reasoning_write(struct buf *out, struct chat_reasoning *reasoning, struct view said);
