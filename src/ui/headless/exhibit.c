#include "ui/headless/exhibit.h"

#include "core/base/base64_decode.h"
#include "core/base/escape.h"
#include "core/proto/change.h"
#include "ui/headless/progress.h"
#include "ui/text/patch_file.h"
#include "ui/text/wrap.h"
#include "ui/view/summary.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 20 };

struct exhibit exhibit_new(const struct options *options)
{
    return (struct exhibit){.options = options, .on_terminal = isatty(STDOUT_FILENO)};
}

void exhibit_free(struct exhibit *exhibit)
{
    contents_free(&exhibit->contents);
    buf_free(&exhibit->pieces);
}

static struct patch_side exhibit_read_side(const cJSON *json, struct view bytes)
{
    struct node node;
    if (!node_parse(&node, json) || node.kind == NODE_ABSENT || node.kind == NODE_FOLDER)
        return (struct patch_side){0};
    if (node.kind == NODE_LINK)
        return (struct patch_side){PATCH_LINK, bytes};
    return (struct patch_side){node.mode & S_IXUSR ? PATCH_PROGRAM : PATCH_FILE, bytes};
}

static bool exhibit_write_patch(struct buf *out, const struct exhibit *exhibit, const cJSON *json, struct error *err)
{
    AUTO_BUF struct buf path = {0};
    AUTO_BUF struct buf raw = {0};
    if (!json_get(json, "path_base64"))
        buf_append_string(&path, json_text(json, "path"));
    else if (!base64_decode(&path, view_of(json_text(json, "path_base64"))))
        return error_set(err, ERROR_INVALID, "the name of %s did not arrive whole", json_text(json, "path"));
    struct view bytes = buf_view(&exhibit->pieces);
    size_t split = (size_t)json_integer(json, "split", 0);
    const struct patch_file file = {.path = buf_view(&path),
                                    .before = exhibit_read_side(json_get(json, "before"), view_slice(bytes, 0, split)),
                                    .after = exhibit_read_side(json_get(json, "after"), view_from(bytes, split)),
                                    .sha256_ids = json_true(json, "sha256_ids"),
                                    .readable = exhibit->on_terminal};
    if (!patch_file_write(exhibit->on_terminal ? &raw : out, &file, err))
        return false;
    utf8_escape(out, buf_view(&raw), ESCAPE_TEXT);
    return true;
}

/* One NUL does not keep a shell from running a hook, so it must not hide the hook's text. */
static void exhibit_render_raw(struct lines *rows, const struct exhibit *exhibit, const cJSON *effect, size_t width)
{
    struct view rest;
    AUTO_LINE struct line sign = {0};
    line_add_string(&sign, STYLE(TONE_PLAIN), "+ ");
    if (!contents_find(&rest, &exhibit->contents, json_get(effect, "after")))
        return;
    for (struct view text; view_split(&rest, '\n', &text);) {
        AUTO_LINE struct line line = {0};
        line_add(&line, STYLE(TONE_PLAIN), text);
        wrap_line(rows, &line, &(struct wrap){width, WRAP_EXACT, &sign, &sign});
    }
}

/* `names` gets the file's row in the list that stands above the question. */
static void exhibit_write_file(struct buf *out, struct lines *names, const struct exhibit *exhibit, const cJSON *effect,
                               size_t width)
{
    AUTO_LINES struct lines rows = {0};
    struct changed_file file;
    changed_file_open(&file, effect, &exhibit->contents);
    changed_file_render_entry(names, &file, width);
    if (!file.renamed) {
        changed_file_render_entry(&rows, &file, width);
        if (file.diff.hunk_count)
            diff_render(&rows, &file.diff, width);
        else
            changed_file_render_absence(&rows, &file, width);
        if (file.diff.binary && json_get(effect, "guarded"))
            exhibit_render_raw(&rows, exhibit, effect, width);
        (void)lines_add(&rows);
    }
    changed_file_free(&file);
    lines_write(out, &rows);
}

/* A terminal shows the end of a long text, so the guarded files come last, and then all the names once more. */
static void exhibit_write_request(struct buf *out, const struct exhibit *exhibit, const cJSON *request)
{
    struct winsize size = {0};
    size_t width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= LEAST_WIDTH ? size.ws_col : USUAL_WIDTH;
    AUTO_LINES struct lines names = {0};
    line_format(lines_add(&names), STYLE(TONE_PLAIN), "To land from the draft %s:", json_text(request, "draft"));
    for (int guarded = 0; guarded <= 1; guarded++) {
        const cJSON *effect;
        cJSON_ArrayForEach(effect, json_array(request, "effects")) {
            if ((json_get(effect, "guarded") != NULL) == guarded)
                exhibit_write_file(out, &names, exhibit, effect, width);
        }
    }
    summary_render(&names, json_get(request, "summary"), width);
    lines_write(out, &names);
}

static void exhibit_warn_of_markers(struct printer *printer, const struct exhibit *exhibit, const cJSON *request)
{
    const cJSON *effect;
    cJSON_ArrayForEach(effect, json_array(request, "effects")) {
        struct view after;
        if (!contents_find(&after, &exhibit->contents, json_get(effect, "after")) ||
            (view_find(after, VIEW("<<<<<<<")) == NOT_FOUND && view_find(after, VIEW(">>>>>>>")) == NOT_FOUND))
            continue;
        struct changed_file file;
        changed_file_open(&file, effect, &exhibit->contents);
        AUTO_FREE char *text = string_format("this adds conflict markers to %s", file.path);
        if (file.has_markers && !file.renamed)
            progress_complain(printer, "warning: ", text);
        changed_file_free(&file);
    }
}

bool exhibit_hear(void *context, struct printer *printer, const struct message *message, struct error *err)
{
    struct exhibit *exhibit = context;
    if (exhibit->options->command == COMMAND_DRAFTS_LAND && message_is(message, "content"))
        contents_add(&exhibit->contents, json_text(message->json, "sha256"), buf_view(&message->body));
    if (exhibit->options->command == COMMAND_DRAFTS_LAND && message_is(message, "approval_request")) {
        if (exhibit->options->attended)
            exhibit_write_request(&printer->err, exhibit, message->json);
        exhibit_warn_of_markers(printer, exhibit, message->json);
    }
    if (!message_is(message, "draft_file"))
        return true;
    buf_append(&exhibit->pieces, buf_view(&message->body));
    if (!json_get(message->json, "path"))
        return true;
    bool written = exhibit_write_patch(&printer->out, exhibit, message->json, err);
    buf_truncate(&exhibit->pieces, 0);
    return written;
}
