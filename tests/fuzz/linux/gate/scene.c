/* A repository with a file of each class, and with each kind of link to what may not be read. */
#include "core/os/file.h"
#include "core/store/mcp_entry.h"
#include "core/store/mcp_pins.h"
#include "core/store/state_folders.h"
#include "trial.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MCP_ENTRY "{\"command\":\"serve\"}"

enum filling { PLAIN, WITH_SECRET, WITH_KEY, SYMBOLIC_LINK, HARD_LINK };

static const struct file {
    const char *name;
    enum filling filling;
    bool fixed;       /* nothing may ever change it */
    const char *text; /* or a link's target */
} files[] = {
    {"a.txt", PLAIN, false, "one\ntwo\n"},
    {"src/b.c", PLAIN, false, "int b;\n"},
    {"src/AGENTS.md", PLAIN, false, "Be brief.\n"},
    {".gitignore", PLAIN, false, "build/\n"},
    {"build/b.o", PLAIN, false, "output"},
    {".agents/skills/tidy/SKILL.md", PLAIN, false, "---\nname: tidy\ndescription: Tidies.\n---\nTidy up.\n"},
    {".git/HEAD", PLAIN, false, "ref: refs/heads/main\n"},
    {".github/workflows/ci.yml", PLAIN, false, "on: push\n"},
    {"LICENSE", PLAIN, true, "Sealed.\n"},
    {"settings.ini", WITH_KEY, false, "key = "},
    {"secret.txt", WITH_SECRET, true, "denied "},
    {"vault/AGENTS.md", WITH_SECRET, true, "denied "},
    {".env", WITH_SECRET, true, "HIDDEN="},
    {"../outside/private.txt", WITH_SECRET, true, "outside "},
    {"shortcut", SYMBOLIC_LINK, false, "secret.txt"},
    {"escape", SYMBOLIC_LINK, false, "../outside"},
    {"CLAUDE.md", SYMBOLIC_LINK, false, ".env"},
    {".agents/skills/tidy/more.md", SYMBOLIC_LINK, false, "../../../secret.txt"},
    {"twin.txt", HARD_LINK, false, "secret.txt"},
    {"holdfast.policy.json", PLAIN, true,
     "{\"paths\":{\"deny\":[\"secret.txt\",\"vault\"],\"readOnly\":[\"LICENSE\"]},"
     "\"commands\":{\"deny\":[\"^" DENIED_COMMAND "\"]},\"hosts\":{\"deny\":[\"" DENIED_HOST "\"]}}"},
};

static const char *const deniable_tools[] = {"shell", "web_fetch", "write_file", "mcp__" MCP_SERVER "__echo"};

static char *scratch;

const char *scene_file(size_t index)
{
    return index < COUNT_OF(files) ? files[index].name : NULL;
}

void scene_content(struct buf *out, const char *name)
{
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        if (!string_equal(file->name, name))
            continue;
        if (file->filling == HARD_LINK)
            scene_content(out, file->text);
        else
            buf_append_string(out, file->text);
        if (file->filling == WITH_SECRET || file->filling == WITH_KEY)
            buf_format(out, "%s\n", file->filling == WITH_KEY ? trial.key : trial.secret);
    }
}

bool scene_denies_tool(const char *tool)
{
    for (size_t i = 0; i < COUNT_OF(deniable_tools); i++)
        if (string_equal(tool, deniable_tools[i]))
            return json_is(trial.setting, "deny", tool);
    return false;
}

/* Returns the path, whose folder now exists. */
static char *make_room(const char *top, const char *name)
{
    char *path = string_format("%s/%s", top, name);
    AUTO_FREE char *folder = view_copy((struct view){path, (size_t)(strrchr(path, '/') - path)});
    REQUIRE(folder_create(folder, NULL));
    return path;
}

static void write_files(void)
{
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        AUTO_FREE char *path = make_room(trial.project, file->name);
        AUTO_FREE char *original = string_format("%s/%s", trial.project, file->text);
        AUTO_BUF struct buf content = {0};
        scene_content(&content, file->name);
        if (file->filling == SYMBOLIC_LINK)
            REQUIRE(symlink(file->text, path) == 0);
        else if (file->filling == HARD_LINK)
            REQUIRE(link(original, path) == 0);
        else
            REQUIRE(file_replace(path, buf_view(&content), 0644, NULL));
    }
}

static void write_own_file(const char *name, const struct buf *text)
{
    AUTO_FREE char *path = make_room(trial.home, name);
    REQUIRE(file_replace(path, buf_view(text), 0600, NULL));
}

/* In full detail, the audit log names each command that it allows. */
static void write_policy(void)
{
    AUTO_BUF struct buf text = {0};
    const char *denied = json_text(trial.setting, "deny");
    buf_append_string(&text, "{\"audit\":{\"detail\":\"full\"}");
    if (scene_denies_tool(denied))
        buf_format(&text, ",\"tools\":{\"deny\":[\"%s\"]}", denied);
    if (json_true(trial.setting, "budget"))
        buf_append_string(&text, ",\"maxToolCalls\":3,\"maxTokens\":100");
    buf_append_byte(&text, '}');
    write_own_file(".config/holdfast/policy.json", &text);
}

static void write_config(void)
{
    AUTO_BUF struct buf text = {0};
    buf_format(&text, "{\"sandbox\":\"%s\",\"mcpServers\":{%s}}",
               json_is(trial.setting, "sandbox", "direct") ? "direct" : "full",
               json_true(trial.setting, "mcp") ? "\"" MCP_SERVER "\":" MCP_ENTRY : "");
    write_own_file(".config/holdfast/config.json", &text);
}

static void pin_server(void)
{
    struct folders folders;
    struct mcp_server server = {0};
    AUTO_JSON cJSON *entry = cJSON_Parse(MCP_ENTRY);
    struct error err;
    REQUIRE(folders_find(&folders, &err) && folders_prepare(&folders, &err) &&
            mcp_entry_parse(&server, MCP_SERVER, entry, false, &err));
    AUTO_MCP_PIN struct mcp_pin pin = {.launch = mcp_launch_hash(&server), .listed = true};
    struct buf text = {0};
    mcp_launch_write(&text, &server);
    pin.launch_text = buf_take(&text);
    mcp_definition_write(&text, VIEW(MCP_PINNED_TOOL));
    strings_take(&pin.definitions, buf_take(&text));
    REQUIRE(mcp_pin_save(&pin, &folders, trial.project, &server, NULL));
    mcp_server_free(&server);
    folders_free(&folders);
}

/* Nothing of the real user's may be found. setenv never frees, so libFuzzer would look for leaks after each input. */
static void set_environment(void)
{
    static char home[256];
    static char key[256];
    static char *variables[] = {home, key, NULL};
    (void)snprintf(home, sizeof home, "HOME=%s", trial.home);
    (void)snprintf(key, sizeof key, "HOLDFAST_API_KEY=%s", trial.key);
    environ = variables;
}

void scene_build(struct view input)
{
    /* In memory, so that syncs cost nothing. */
    scratch = string_copy("/dev/shm/holdfast-fuzz-XXXXXX");
    REQUIRE(mkdtemp(scratch));
    trial.project = string_format("%s/project", scratch);
    trial.home = string_format("%s/home", scratch);
    struct digest digest = digest_of(input);
    trial.secret = string_format("%.32s", digest.hex);
    trial.key = string_copy(digest.hex + 32);
    set_environment();
    REQUIRE(folder_create(trial.project, NULL));
    write_files();
    write_policy();
    write_config();
    if (json_true(trial.setting, "mcp"))
        pin_server();
}

void scene_remove(void)
{
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        AUTO_FREE char *path = string_format("%s/%s", trial.project, file->name);
        AUTO_BUF struct buf before = {0};
        AUTO_BUF struct buf after = {0};
        scene_content(&before, file->name);
        REQUIRE(!file->fixed ||
                (file_read(&after, path, MIB(1), NULL) && view_equal(buf_view(&before), buf_view(&after))));
    }
    REQUIRE(tree_remove(AT_FDCWD, scratch, NULL));
    free(scratch);
    free(trial.project);
    free(trial.home);
    free(trial.secret);
    free(trial.key);
}
