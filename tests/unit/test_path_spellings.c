/* A seeded property: however a path is spelt, it has the class of the place that it leads to, or is refused. */
#include "sandbox/tree/workspace/resolve.h"
#include "support/site.h"

enum { ROUNDS = 4000 };

static const struct {
    const char *name;
    enum path_class class;
} places[] = {
    {"secrets/key", PATH_DENIED},
    {"secrets/new/file", PATH_DENIED},
    {"src/.env", PATH_HIDDEN},
    {"src/holdfast.policy.json", PATH_SEALED},
    {".git/hooks/pre-commit", PATH_GUARDED},
    {"src/.envrc", PATH_GUARDED},
    {"src/main.c", PATH_ORDINARY},
    {"src/new/file", PATH_ORDINARY},
};

static size_t pick(uint64_t *seed, size_t count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % count;
}

static void spell(struct buf *path, const struct site *site, size_t place, uint64_t *seed)
{
    /* Each of these leads from the top back to the top. `deep` is a link to src/inner, so its parent is src. */
    static const char *const detours[] = {"./", "src/../", "self/", "deep/../../", "src/up/", "secrets/../", "self//"};
    static const char *const separators[] = {"/", "//", "/./", "/.//"};
    if (pick(seed, 3) == 0)
        buf_format(path, "%s/", site->work);
    for (size_t count = pick(seed, 4); count; count--)
        buf_append_string(path, detours[pick(seed, COUNT_OF(detours))]);
    if (pick(seed, 4) == 0) {
        buf_format(path, "link%zu", place);
        return;
    }
    struct view rest = view_of(places[place].name);
    for (struct view part; view_split(&rest, '/', &part);)
        buf_format(path, "%.*s%s", VIEW_ARGS(part), rest.len ? separators[pick(seed, COUNT_OF(separators))] : "");
}

static void no_spelling_of_a_path_changes_its_class(void **state)
{
    struct site *site = *state;
    site_run(site, "mkdir -p secrets src/inner .git/hooks && touch secrets/key src/.env src/main.c && "
                   "ln -s . self && ln -s src/inner deep && ln -s .. src/up");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *script = string_format("ln -s %s link%zu", places[i].name, i);
        site_run(site, script);
    }
    uint64_t seed = 20;
    for (int round = 0; round < ROUNDS; round++) {
        size_t index = pick(&seed, COUNT_OF(places));
        AUTO_BUF struct buf path = {0};
        AUTO_PLACE struct place place = {0};
        spell(&path, site, index, &seed);
        if (!workspace_resolve(site->workspace, &place, buf_string(&path), true, &site->err))
            fail_msg("%s: %s", buf_string(&path), site->err.message);
        if (path_classify(&site->rules, place.name, place.folder, NULL) != places[index].class)
            fail_msg("%s is judged as %s, not as %s", buf_string(&path), place.name, places[index].name);
        enum path_class unresolved = path_classify(&site->rules, buf_string(&path), false, NULL);
        if (view_find(buf_view(&path), VIEW("./")) != NOT_FOUND)
            assert_int_equal(unresolved, PATH_DENIED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {SITE_TEST(no_spelling_of_a_path_changes_its_class)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
