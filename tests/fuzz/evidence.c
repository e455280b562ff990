/* The target for audit logs, the ledger, kept seals and keys. */
#include "fuzz.h"

#include "core/audit/signed_line.h"
#include "core/evidence/anchors.h"
#include "core/evidence/chain.h"
#include "core/os/file.h"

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
