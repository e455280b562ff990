#include "ui/cli/evidence.h"

#include "core/decide/audit/identity.h"
#include "core/decide/audit/key_files.h"
#include "core/os/file.h"
#include "core/store/state_folders.h"
#include "ui/cli/cli.h"
#include "ui/evidence/envelope.h"
#include "ui/evidence/pack.h"
#include "ui/evidence/pack_page.h"
#include "ui/evidence/public_key.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_LAST = 10, VERIFY_SECONDS = 20 };

static bool evidence_save(const struct options *options, const char *name, struct view content, struct error *err)
{
    AUTO_FREE char *path = cli_locate(options, name);
    /* Saving renames a new file into place, which would replace a link or a device and not write to it. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, ERROR_USAGE, "%s is not an ordinary file; name one", path);
    return file_replace(path, content, 0600, err);
}

static bool save_page(const struct options *options, const cJSON *findings, struct error *err)
{
    if (!options->html)
        return true;
    CLEANUP(page_free) struct page page = {.html = true};
    pack_page_write(&page, findings);
    return evidence_save(options, options->html, buf_view(&page.out), err);
}

bool cli_evidence_check_usage(const struct options *options, struct error *err)
{
    if (!options->out)
        return error_set(err, ERROR_USAGE, "evidence export needs --out FILE");
    return !string_equal(options->out, options->html) ||
           error_set(err, ERROR_USAGE, "--out and --html name the same file");
}

/* The newest, oldest first, and then the named ones. */
static void choose_runs(struct strings *ids, const struct run_list *list, const struct options *options)
{
    int64_t wanted = options->last || options->runs.count ? options->last : DEFAULT_LAST;
    size_t first = list->count;
    while (first && wanted)
        wanted -= !list->runs[--first]->pruned;
    for (size_t i = first; i < list->count; i++)
        if (!list->runs[i]->pruned)
            strings_add(ids, list->runs[i]->id);
    for (size_t i = 0; i < options->runs.count; i++)
        if (!strings_contain(ids, options->runs.items[i]))
            strings_add(ids, options->runs.items[i]);
}

enum status cli_evidence_export(const struct options *options, const cJSON *trust)
{
    CLEANUP(folders_free) struct folders folders = {0};
    AUTO_RUN_LIST struct run_list list = {0};
    AUTO_STRINGS struct strings ids = {0};
    AUTO_BUF struct buf pack = {0};
    AUTO_JSON cJSON *findings = NULL;
    struct error err = {0};
    if (!folders_find(&folders, &err) || !run_list_load(&list, &folders, NULL, false, &err))
        return terminal_complain(&err);
    choose_runs(&ids, &list, options);
    if (!pack_export(&pack, &list, &ids, trust, &err) ||
        !pack_verify(&findings, buf_view(&pack), &(struct public_key){0}, options->html != NULL, &err) ||
        !evidence_save(options, options->out, buf_view(&pack), &err) || !save_page(options, findings, &err))
        return terminal_complain(&err);
    CLEANUP(page_free) struct page page = {0};
    AUTO_FREE char *title =
        string_format("Wrote %s. A reviewer also needs the output of: holdfast evidence key", options->out);
    page_begin(&page, title);
    pack_page_write_runs(&page, findings);
    return cli_print(STATUS_DONE, buf_view(&page.out));
}

static void give_up(int signal_number)
{
    (void)signal_number;
    static const char message[] = "holdfast: the pack is refused: checking it takes too long\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written; /* The status still tells. */
    _exit(STATUS_CHECK);
}

/* Sizes are capped, but a pack chooses both the patterns and the paths, and so what matching them costs. */
static bool verify_in_time(cJSON **findings, struct view text, const struct public_key *key, bool with_accounts,
                           struct error *err)
{
    (void)signal(SIGALRM, give_up);
    alarm(VERIFY_SECONDS);
    bool sound = pack_verify(findings, text, key, with_accounts, err);
    alarm(0);
    return sound;
}

static bool verify_file(cJSON **findings, const struct options *options, struct error *err)
{
    const char *path = options->operands.items[0];
    struct public_key key = {0};
    AUTO_BUF struct buf text = {0};
    if (options->operands.count > 1 || string_equal(path, options->html))
        return error_set(err, ERROR_USAGE, "evidence verify takes one pack, and --html must name another file");
    if (options->key && !identity_read_public_key(&key, options->key, err))
        return false;
    if (!file_read(&text, path, ENVELOPE_MAX_BYTES, err))
        return err->kind == ERROR_LIMIT && error_set(err, ERROR_CHECK, "%s is refused: a pack is at most %zu MiB", path,
                                                     ENVELOPE_MAX_BYTES / MIB(1));
    return verify_in_time(findings, buf_view(&text), &key, options->html != NULL, err) ||
           error_prefix(err, "%s is refused", path);
}

enum status cli_evidence_verify(const struct options *options)
{
    AUTO_JSON cJSON *findings = NULL;
    CLEANUP(page_free) struct page page = {0};
    struct error err = {0};
    if (!verify_file(&findings, options, &err) || !save_page(options, findings, &err))
        return terminal_complain(&err);
    pack_page_write(&page, findings);
    return cli_print(STATUS_DONE, buf_view(&page.out));
}

enum status cli_evidence_key(const struct options *options)
{
    (void)options;
    CLEANUP(folders_free) struct folders folders = {0};
    CLEANUP(page_free) struct page page = {0};
    AUTO_SIGNER struct signer *signer = NULL;
    struct error err = {0};
    if (!folders_find(&folders, &err) || !folders_prepare(&folders, &err) ||
        !identity_open(&signer, folders.state, &err))
        return terminal_complain(&err);
    public_key_write_pem(&page.out, signer_public_key(signer));
    return cli_print(STATUS_DONE, buf_view(&page.out));
}
