#include "core/proto/quotation.h"

#include "core/base/digest.h"
#include "core/base/encoding.h"
#include "core/base/utf8.h"

void quotation_write_whole(struct buf *out, struct view text)
{
    /* A text cannot hold its own digest, so it cannot close the quotation and go on in Holdfast's voice. */
    struct digest mark = digest_of(text);
    buf_format(out, "<untrusted-%.16s>\n", mark.hex);
    utf8_repair(out, text);
    buf_format(out, "%s</untrusted-%.16s>\n", view_ends(text, "\n") ? "" : "\n", mark.hex);
}

void quotation_write(struct buf *out, struct view text)
{
    bool cut = text.len > QUOTATION_MAX;
    if (cut)
        text.len = utf8_floor(text, QUOTATION_MAX);
    while (view_ends(text, "\n") || view_ends(text, "\r"))
        text.len--;
    quotation_write_whole(out, text);
    if (cut)
        buf_append_string(out, "[The rest of the file is left out.]\n");
}

bool quotation_decode(struct buf *out, struct view bytes, struct error *err)
{
    size_t start = out->len;
    if (encoding_to_utf8(out, bytes, err))
        return true;
    buf_truncate(out, start);
    utf8_repair(out, bytes);
    return false;
}
