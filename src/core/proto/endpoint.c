#include "core/proto/endpoint.h"

#include <stdlib.h>
#include <string.h>

bool endpoint_decode(struct endpoint *endpoint, const cJSON *json, struct error *err)
{
    *endpoint = (struct endpoint){.provider = string_copy(json_string(json, "provider")),
                                  .built_in = json_true(json, "built_in"),
                                  .deployments = json_true(json, "deployments"),
                                  .model = string_copy(json_string(json, "model")),
                                  .api = (enum api)json_integer(json, "api", 0),
                                  .effort = string_copy(json_string(json, "effort")),
                                  .thinking = string_copy(json_string(json, "thinking")),
                                  .max_output = json_integer(json, "max_output", 0),
                                  .context_window = json_integer(json, "context_window", 0),
                                  .prices = json_copy(json_get(json, "prices")),
                                  .warning = string_copy(json_string(json, "warning")),
                                  .list_target = string_copy(json_string(json, "list_target"))};
    if (endpoint->model)
        endpoint->price = price_read(json_get(endpoint->prices, endpoint->model));
    buf_append_string(&endpoint->key, json_text(json, "key"));
    json_strings(&endpoint->headers, json, "headers");
    return url_parse(&endpoint->url, view_of(json_text(json, "url")), err);
}

struct model_site endpoint_site(const struct endpoint *endpoint)
{
    return (struct model_site){&endpoint->url, endpoint->built_in ? endpoint->provider : NULL};
}

void endpoint_free(struct endpoint *endpoint)
{
    for (size_t i = 0; i < endpoint->headers.count; i++)
        memory_wipe(endpoint->headers.items[i], strlen(endpoint->headers.items[i]));
    strings_free(&endpoint->headers);
    buf_wipe(&endpoint->key);
    url_free(&endpoint->url);
    free(endpoint->provider);
    free(endpoint->model);
    free(endpoint->effort);
    free(endpoint->thinking);
    free(endpoint->warning);
    free(endpoint->list_target);
    json_free_variable(&endpoint->prices);
    *endpoint = (struct endpoint){0};
}
