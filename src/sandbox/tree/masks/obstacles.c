#include "sandbox/tree/masks/obstacles.h"

#include "sandbox/plan/route.h"
#include "sandbox/tree/workspace/resolve.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SENTENCES = 3, MAX_REFUSALS = 16, MAX_WORDS = 200, MAX_WORD = 300 };

#define INFERRED "(Inferred from the output.)"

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
    struct tree *tree;
    struct strings readable;
    cJSON *obstacles;
    struct strings sentences; /* the first few are told */
    size_t word_count;
};

/* What the output suggests that the sandbox refused. */
struct obstacle {
    const char *kind; /* `access` where the output does not say whether it read or wrote */
    const char *layer;
    const char *rule;
    const char *path;     /* as the output has it, or NULL */
    const char *existing; /* the longest start of `path` that exists */
};

/* The log keeps no command output, so it gets only as much of the path as names something on disk. */
static void obstacles_record(const struct search *search, const struct obstacle *obstacle, const char *sentence)
{
    cJSON *entry = json_set(search->obstacles, NULL, json_new_object());
    json_set_bool(entry, "write", string_equal(obstacle->kind, "write"));
    json_set_string(entry, "layer", obstacle->layer);
    json_set_view(entry, "rule", view_of(obstacle->rule));
    if (obstacle->path) {
        json_set_view(entry, "path", view_of(obstacle->existing));
        json_set_bool(entry, "below", !string_equal(obstacle->path, obstacle->existing));
    }
    AUTO_FREE char *warning = string_format("%s " INFERRED, sentence);
    if (search->sentences.count < MAX_SENTENCES)
        json_set_view(entry, "warning", view_of(warning));
}

/* Takes `sentence`. Without an `obstacle` nothing was refused, and only the model is told. */
static void obstacles_tell(struct search *search, const struct obstacle *obstacle, char *sentence)
{
    if (search->sentences.count == MAX_REFUSALS || strings_contain(&search->sentences, sentence)) {
        free(sentence);
        return;
    }
    if (obstacle)
        obstacles_record(search, obstacle, sentence);
    strings_take(&search->sentences, sentence);
}

/* The longest start of `path`, in whole names, that exists below `folder`. The caller frees it. */
static char *obstacles_existing_start(const char *folder, const char *path)
{
    char *start = string_copy(path);
    while (*start) {
        AUTO_FREE char *whole = string_format("%s/%s", folder, start);
        AUTO_FREE char *real = realpath(whole, NULL);
        if (real)
            break;
        char *slash = strrchr(start, '/');
        *(slash ? slash : start) = '\0';
    }
    return start;
}

static void obstacles_explain_read_only(struct search *search, const char *path)
{
    AUTO_FREE char *existing = obstacles_existing_start("", path);
    obstacles_tell(search,
                   &(struct obstacle){"write", "built-in", "outside the workspace", path, *existing ? existing : "/"},
                   string_format("Writing to %s was blocked, and no grant can change that: commands write only to the "
                                 "workspace, /tmp and caches such as ~/.cache.",
                                 path));
}

static void obstacles_explain_missing(struct search *search, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(present); i++)
        if (path_within(path, present[i]))
            return;
    for (size_t i = 0; i < search->readable.count; i++)
        if (path_within(path, search->readable.items[i]))
            return;
    AUTO_FREE char *real = realpath(path, NULL);
    obstacles_tell(
        search, real ? &(struct obstacle){"access", "built-in", "outside the workspace", path, path} : NULL,
        string_format("%s is outside the workspace, where commands see only the system and toolchains. If it is "
                      "needed, the person can add it to \"readablePaths\" in Holdfast's config.json.",
                      path));
}

static void obstacles_explain_inside(struct search *search, const char *path)
{
    struct tree *tree = search->tree;
    CLEANUP(place_free) struct place place = {0};
    struct ruling why = {0};
    struct error err;
    if (!workspace_resolve(&tree->view, &place, path, true, &err))
        return;
    enum path_class class = workspace_classify(tree->workspace, &tree->rules, place.name, place.folder, &why);
    if (path_is_readable(class))
        return;
    /* Only what exists is masked. Under `paths.allow`, every other word of the line would count as a denied path. */
    AUTO_FREE char *relative = obstacles_existing_start(tree->layout->roots[place.root].path, place.relative);
    size_t absent = strlen(place.relative) - strlen(relative);
    AUTO_FREE char *existing = view_copy(view_slice(view_of(place.name), 0, strlen(place.name) - absent));
    if (absent > 0 && (!*relative || path_may_read(&tree->rules, existing, true)))
        return;
    const struct obstacle obstacle = {"access", why.layer, why.rule, place.name, existing};
    if (class == PATH_DENIED)
        obstacles_tell(search, &obstacle,
                       string_format("%s was blocked by the %s policy (%s), and no grant can change that.", place.name,
                                     why.layer, why.rule));
    else
        obstacles_tell(
            search, &obstacle,
            string_format("%s was blocked as a likely secret (%s). The person can leave that pattern out of \"hide\" "
                          "in Holdfast's config.json.",
                          place.name, why.rule));
}

static void obstacles_explain_word(struct search *search, struct view word, enum complaint complaint)
{
    const struct layout *layout = search->tree->layout;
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
    bool outside = absolute && !route_in_workspace(path, layout);
    if (outside && complaint == COMPLAINT_READ_ONLY)
        obstacles_explain_read_only(search, path);
    else if (outside && complaint == COMPLAINT_MISSING)
        obstacles_explain_missing(search, path);
    else if (!outside && complaint == COMPLAINT_REFUSED)
        obstacles_explain_inside(search, path);
}

static void obstacles_explain_line(struct search *search, struct view line, enum complaint complaint)
{
    /* In "PROGRAM: SUBJECT: complaint", the program's own path was not refused. */
    size_t colon = view_find(line, VIEW(": "));
    if (colon < view_find_byte(line, ' ') && view_find(view_from(line, colon + 1), VIEW(": ")) != NOT_FOUND)
        line = view_from(line, colon);
    for (size_t start = 0, end = 0; end <= line.len; end++) {
        if (end < line.len && !strchr(" \t\r:,'\"`()[]", line.data[end]))
            continue;
        obstacles_explain_word(search, view_slice(line, start, end), complaint);
        start = end + 1;
    }
}

void obstacles_explain(cJSON *reply, struct tree *tree, const struct message *order)
{
    struct search search = {.tree = tree, .obstacles = json_set(reply, "obstacles", json_new_array())};
    json_strings(&search.readable, order->json, "readable");
    AUTO_BUF struct buf note = {0};
    struct view rest = buf_view(&order->body);
    for (struct view line; view_split(&rest, '\n', &line);)
        for (size_t i = 0; i < COUNT_OF(complaints); i++)
            if (view_find(line, view_of(complaints[i].words)) != NOT_FOUND)
                obstacles_explain_line(&search, line, complaints[i].complaint);
    for (size_t i = 0; i < size_min(search.sentences.count, MAX_SENTENCES); i++)
        buf_format(&note, "%s%s", note.len ? " " : "", search.sentences.items[i]);
    if (search.sentences.count > 0)
        buf_append_string(&note, " " INFERRED);
    json_set_view(reply, "note", buf_view(&note));
    strings_free(&search.readable);
    strings_free(&search.sentences);
}
