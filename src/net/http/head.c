#include "net/http/head.h"

#include <curl/curl.h>

#define MAX_HEAD_BYTES KIB(64)

void head_free(struct head *head)
{
    json_free_variable(&head->headers);
}

bool head_is_token(struct view text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte <= ' ' || byte > '~' || view_find_byte(VIEW("\"(),/:;<=>?@[\\]{}"), text.data[i]) != NOT_FOUND)
            return false;
    }
    return text.len > 0;
}

bool head_add_line(struct head *head, struct view line)
{
    head->bytes += line.len;
    if (head->bytes > MAX_HEAD_BYTES)
        return false;
    if (!head->headers || view_starts(line, "HTTP/")) {
        head_free(head);
        head->headers = json_new_object();
    }
    size_t colon = view_find_byte(line, ':');
    if (colon == NOT_FOUND || !head_is_token(view_slice(line, 0, colon)))
        return true;
    AUTO_FREE char *name = view_copy(view_slice(line, 0, colon));
    for (size_t i = 0; i < colon; i++)
        name[i] = ascii_lower(name[i]);
    AUTO_BUF struct buf value = {0};
    if (json_string(head->headers, name))
        buf_format(&value, "%s, ", json_text(head->headers, name));
    buf_append(&value, view_trim(view_from(line, colon + 1)));
    json_set_view(head->headers, name, buf_view(&value));
    return true;
}

char *head_redirect(const struct head *head, int status, const char *url)
{
    const char *location = json_string(head->headers, "location");
    if (!location || !((status >= 301 && status <= 303) || status == 307 || status == 308))
        return NULL;
    CURLU *parts = curl_url();
    char *resolved = NULL;
    if (parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_set(parts, CURLUPART_URL, location, 0) == CURLUE_OK)
        curl_url_get(parts, CURLUPART_URL, &resolved, 0);
    char *redirect = string_copy(resolved ? resolved : location);
    curl_free(resolved);
    curl_url_cleanup(parts);
    return redirect;
}
