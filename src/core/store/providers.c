#include "core/store/providers.h"

#include <stdlib.h>

enum { HTTPS_PORT = 443 };

const struct provider built_in_providers[] = {
    {.name = "anthropic",
     .base_url = "https://api.anthropic.com",
     .key_variable = "ANTHROPIC_API_KEY",
     .token_variable = "ANTHROPIC_AUTH_TOKEN",
     .url_variable = "ANTHROPIC_BASE_URL",
     .api = API_MESSAGES},
    {.name = "openai",
     .base_url = "https://api.openai.com/v1",
     .key_variable = "OPENAI_API_KEY",
     .url_variable = "OPENAI_BASE_URL",
     .api = API_RESPONSES},
    {.name = "azure",
     .key_variable = "AZURE_OPENAI_API_KEY",
     .url_variable = "AZURE_OPENAI_ENDPOINT",
     .key_header = "api-key: ",
     .domains =
         (const char *const[]){".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com", NULL},
     .default_path = "/openai/v1",
     .api = API_RESPONSES,
     .deployments = true},
    {.name = "gemini",
     .base_url = "https://generativelanguage.googleapis.com/v1beta/openai",
     .key_variable = "GEMINI_API_KEY"},
    {.name = "deepseek", .base_url = "https://api.deepseek.com", .key_variable = "DEEPSEEK_API_KEY"},
    {.name = "openrouter", .base_url = "https://openrouter.ai/api/v1", .key_variable = "OPENROUTER_API_KEY"},
    {.name = "groq", .base_url = "https://api.groq.com/openai/v1", .key_variable = "GROQ_API_KEY"},
    {.name = "mistral", .base_url = "https://api.mistral.ai/v1", .key_variable = "MISTRAL_API_KEY"},
    {.name = "xai", .base_url = "https://api.x.ai/v1", .key_variable = "XAI_API_KEY"},
    {.name = "ollama", .base_url = "http://127.0.0.1:11434/v1", .local = true},
    {.name = "llama.cpp", .base_url = "http://127.0.0.1:8080/v1", .key_variable = "LLAMA_API_KEY", .local = true},
    {.name = "vllm", .base_url = "http://localhost:8000/v1", .key_variable = "VLLM_API_KEY", .local = true},
    {0},
};

_Static_assert(API_CHAT == 0, "a row that names no API speaks Chat Completions");

const struct provider *provider_named(const char *name)
{
    for (const struct provider *provider = built_in_providers; provider->name; provider++)
        if (string_equal(provider->name, name))
            return provider;
    return NULL;
}

bool provider_owns(const struct provider *provider, const struct url *url)
{
    for (const char *const *domain = provider->domains; domain && *domain; domain++)
        if (url->secure && url->host.port == HTTPS_PORT && view_ends(view_of(url->host.name), *domain))
            return true;
    AUTO_URL struct url own = {0};
    return provider->base_url && url_parse(&own, view_of(provider->base_url), NULL) && url_same_origin(&own, url);
}

const char *provider_variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return view_trim(view_of(value)).len ? value : NULL;
}
