/* Targets for audit logs, the ledger, kept seals, keys and Evidence Packs. */
#include "fuzz.h"

#include "core/base/json_raw.h"
#include "core/decide/audit/key_files.h"
#include "core/decide/audit/signed_line.h"
#include "core/os/file.h"
#include "ui/evidence/anchors.h"
#include "ui/evidence/chain.h"
#include "ui/evidence/pack.h"
#include "ui/evidence/pack_page.h"
#include "ui/evidence/public_key.h"

#include <sys/mman.h>

/* No search finds a hash or a signature. So an @ stands for the hash that belongs there, and a last ! signs the line.
 */
static void complete_line(struct buf *line, struct view source, const struct digest *previous)
{
    static struct signer *signer; /* making one for each input would take most of the time */
    size_t mark = view_find_byte(source, '@');
    buf_append(line, view_slice(source, 0, mark));
    if (mark != NOT_FOUND) {
        buf_append_string(line, previous->hex);
        buf_append(line, view_from(source, mark + 1));
    }
    if (!view_ends(source, "}!"))
        return;
    signer = signer ? signer : signer_new();
    buf_truncate(line, line->len - 1);
    signed_line_finish(line, signer);
}

static void read_as_file(struct view bytes)
{
    AUTO_FD int fd = memfd_create("input", MFD_CLOEXEC);
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", fd);
    AUTO_ANCHORS struct anchors anchors = {0};
    AUTO_CHAIN struct chain chain = {0};
    struct error err;
    REQUIRE(fd_write_all(fd, bytes, "input", &err));
    bool holds = chain_add_file(&chain, path, &err);
    REQUIRE(holds || (err.kind == ERROR_CHECK && string_starts(err.message, "line ")));
    if (anchors_load(&anchors, path, &err))
        REQUIRE(anchors_compare(anchors.runs[0], path, &err) || err.kind == ERROR_CHECK);
}

void fuzz_audit(struct view input)
{
    struct public_key key;
    struct error err;
    REQUIRE(!public_key_from_pem(&key, input, &err) || public_key_is_set(&key));

    AUTO_CHAIN struct chain chain = {.ledger = view_find(input, VIEW("run_start")) == NOT_FOUND};
    AUTO_BUF struct buf file = {0};
    struct digest previous = digest_of(chain.ledger ? VIEW("ledger") : VIEW("run"));
    for (bool holds = true; input.len;) {
        AUTO_BUF struct buf line = {0};
        complete_line(&line, take_line(&input), &previous);
        holds = holds && chain_add(&chain, buf_view(&line), &err);
        if (holds && chain.records > 1)
            REQUIRE(json_raw_is(json_raw_member(view_trim(buf_view(&line)), "prev"), previous.hex));
        REQUIRE(!holds || !chain_add(&chain, buf_view(&line), &err));
        previous = digest_of(buf_view(&line));
        buf_append(&file, buf_view(&line));
        buf_append_byte(&file, '\n');
    }
    read_as_file(buf_view(&file));
}

static void add_run(cJSON *predicate, struct view lines)
{
    AUTO_BUF struct buf log = {0};
    struct digest head = digest_of(VIEW("run"));
    while (lines.len) {
        AUTO_BUF struct buf line = {0};
        complete_line(&line, take_line(&lines), &head);
        head = digest_of(buf_view(&line));
        buf_format(&log, "%s\n", buf_string(&line));
    }
    cJSON *run = json_set(json_set(predicate, "runs", json_new_array()), NULL, json_new_object());
    json_set_string(run, "run_id", "run");
    json_set_string(run, "head", head.hex);
    json_set_view(run, "log", buf_view(&log));
}

static void check_page(const cJSON *findings, bool html)
{
    CLEANUP(page_free) struct page page = {.html = html};
    pack_page_write(&page, findings);
    REQUIRE(is_harmless(buf_view(&page.out)));
    REQUIRE(!html || view_find(buf_view(&page.out), VIEW("<script")) == NOT_FOUND);
}

/* The whole input is a pack. Anyone can sign one, so the first line is also examined as a predicate whose signature
 * held, with the other lines as its run's log. */
void fuzz_pack(struct view input)
{
    const struct public_key anyone = {0};
    AUTO_JSON cJSON *verified = NULL;
    AUTO_JSON cJSON *predicate = NULL;
    AUTO_JSON cJSON *findings = NULL;
    struct error err;
    REQUIRE(!pack_verify(&verified, input, &anyone, true, &err) && err.kind == ERROR_CHECK);
    if (!json_parse_object(&predicate, take_line(&input), &err))
        return;
    if (input.len)
        add_run(predicate, input);
    if (!pack_examine(&findings, predicate, &anyone, true, &err))
        return;
    check_page(findings, false);
    check_page(findings, true);
}
