/* Targets for what the tools read: patches and web pages. */
#include "fuzz.h"

#include "tools/builtin/page.h"
#include "tools/builtin/patch.h"

/* The file's content, a form feed, and the patch. */
void fuzz_patch(struct view input)
{
    struct view content = {0};
    view_split(&input, '\f', &content);
    AUTO_PATCH struct patch patch = {0};
    struct error err = {0};
    if (!patch_parse(&patch, input, &err)) {
        REQUIRE(err.message[0]);
        return;
    }
    for (size_t i = 0; i < patch.count; i++) {
        AUTO_BUF struct buf result = {0};
        AUTO_BUF struct buf advice = {0};
        const struct file_patch *file = &patch.files[i];
        REQUIRE(file->path);
        if (!patch_apply(&result, &advice, file, content, &err))
            continue;
        REQUIRE(result.len <= content.len + 2 * input.len);
        if (file->verb == PATCH_UPDATE && file->count == 0)
            REQUIRE_SAME(buf_view(&result), content);
    }
}

/* The first line is the Content-Type. */
void fuzz_html(struct view input)
{
    struct view type = take_line(&input);
    AUTO_URL struct url url = {0};
    AUTO_BUF struct buf text = {0};
    struct error err;
    REQUIRE(url_parse(&url, VIEW("https://docs.example/a/b?c"), &err));
    if (page_to_text(&text, input, type, &url, &err))
        REQUIRE(utf8_valid(buf_view(&text)));
}
