#include "core/gate/commands/obstacles.h"

#include "core/gate/events.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SENTENCES = 3, MAX_WORDS = 200, MAX_WORD = 300 };

enum complaint { COMPLAINT_MISSING, COMPLAINT_REFUSED, COMPLAINT_READ_ONLY };

static const struct {
    const char *words;
    enum complaint complaint;
} complaints[] = {
    {"o such file", COMPLAINT_MISSING},
    {": not found", COMPLAINT_MISSING},
    {"Directory nonexistent", COMPLAINT_MISSING},
    {"ermission denied", COMPLAINT_REFUSED},
    {"ead-only file system", COMPLAINT_READ_ONLY},
};

/* What is missing there is missing on the host too, or is the command's own. */
static const char *const present[] = {"/usr", "/bin",  "/sbin", "/lib", "/lib64",    "/etc",
                                      "/opt", "/proc", "/dev",  "/tmp", "/nix/store"};
static const char *const quotes[] = {"\xe2\x80\x98", "\xe2\x80\x99"};

struct search {
    struct gate *gate;
    bool of_job;
    struct strings sentences;
    size_t word_count;
};

static bool is_within(const char *path, const char *folder)
{
    return string_starts(path, folder) && strchr("/", path[strlen(folder)]);
}

static bool is_in_workspace(const char *path, const struct layout *layout)
{
    for (size_t i = 0; i < layout->root_count; i++)
        if (is_within(path, layout->roots[i].path))
            return true;
    return false;
}

static void tell(struct search *search, bool person_too, char *sentence)
{
    if (search->sentences.count == MAX_SENTENCES || strings_contain(&search->sentences, sentence)) {
        free(sentence);
        return;
    }
    if (person_too)
        events_notice(search->gate, "warning", "%s", sentence);
    strings_take(&search->sentences, sentence);
}

static void explain_outside(struct search *search, const char *path, enum complaint complaint)
{
    if (complaint == COMPLAINT_READ_ONLY)
        tell(search, true,
             string_format("Writing to %s was blocked, and no grant can change that: commands write only to the "
                           "workspace, /tmp and caches such as ~/.cache.",
                           path));
    if (complaint != COMPLAINT_MISSING)
        return;
    for (size_t i = 0; i < COUNT_OF(present); i++)
        if (is_within(path, present[i]))
            return;
    for (size_t i = 0; i < search->gate->config.readable.count; i++)
        if (is_within(path, search->gate->config.readable.items[i]))
            return;
    AUTO_FREE char *real = realpath(path, NULL);
    tell(search, real != NULL,
         string_format("%s is outside the workspace, where commands see only the system and toolchains. If it is "
                       "needed, the person can add it to \"readablePaths\" in Holdfast's config.json.",
                       path));
}

static void explain_inside(struct search *search, const char *path)
{
    struct gate *gate = search->gate;
    CLEANUP(place_free) struct place place = {0};
    struct ruling why = {0};
    struct error err;
    if (!gate->parts->workspace->resolve(gate->workspace, &place, path, true, &err))
        return;
    enum path_class class = path_classify(&gate->rules, place.name, place.folder, &why);
    if (class == PATH_DENIED)
        tell(search, true,
             string_format("%s was blocked by the %s policy (%s), and no grant can change that.", place.name, why.layer,
                           why.rule));
    if (class == PATH_HIDDEN)
        tell(search, true,
             string_format("%s was blocked as a likely secret (%s). The person can leave that pattern out of \"hide\" "
                           "in Holdfast's config.json.",
                           place.name, why.rule));
}

static void explain_word(struct search *search, struct view word, enum complaint complaint)
{
    const struct layout *layout = search->gate->layout;
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (view_starts(word, quotes[i]))
            word = view_from(word, strlen(quotes[i]));
        if (view_ends(word, quotes[i]))
            word.len -= strlen(quotes[i]);
    }
    if (word.len < 2 || word.len > MAX_WORD || view_starts(word, "//") || ++search->word_count > MAX_WORDS)
        return;
    bool absolute = view_starts(word, "/");
    AUTO_FREE char *path =
        absolute || !*layout->start ? view_copy(word) : string_format("%s/%.*s", layout->start, VIEW_ARGS(word));
    if (absolute && !is_in_workspace(path, layout))
        explain_outside(search, path, complaint);
    else if (complaint == COMPLAINT_REFUSED)
        explain_inside(search, path);
}

static void explain_line(struct search *search, struct view line, enum complaint complaint)
{
    for (size_t start = 0, end = 0; end <= line.len; end++) {
        if (end < line.len && !strchr(" \t\r:,'\"`()[]", line.data[end]))
            continue;
        explain_word(search, view_slice(line, start, end), complaint);
        start = end + 1;
    }
    if (complaint == COMPLAINT_READ_ONLY && search->of_job && search->gate->mode != MODE_PLAN)
        tell(search, true,
             string_copy("A job sees the workspace read-only. To write there it must be started again, with the "
                         "folder named in \"writable\"."));
}

void obstacles_explain(struct buf *note, struct gate *gate, const struct excerpt *output, bool of_job)
{
    struct search search = {.gate = gate, .of_job = of_job};
    AUTO_BUF struct buf text = {0};
    excerpt_write(&text, output);
    struct view rest = buf_view(&text);
    for (struct view line; view_split(&rest, '\n', &line);)
        for (size_t i = 0; i < COUNT_OF(complaints); i++)
            if (view_find(line, view_of(complaints[i].words)) != NOT_FOUND)
                explain_line(&search, line, complaints[i].complaint);
    for (size_t i = 0; i < search.sentences.count; i++)
        buf_format(note, "%s%s", note->len ? " " : "", search.sentences.items[i]);
    strings_free(&search.sentences);
}
