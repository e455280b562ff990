#include "core/decide/audit/signed_line.h"

#include "core/base/base64.h"

void signed_line_write_ending(struct buf *out, struct view signature)
{
    buf_append_string(out, ",\"sig\":\"");
    base64_encode(out, signature);
    buf_append_string(out, "\"}");
}

void signed_line_finish(struct buf *line, const struct signer *signer)
{
    AUTO_BUF struct buf key = {0};
    AUTO_BUF struct buf signature = {0};
    public_key_write_der(&key, signer_public_key(signer));
    buf_truncate(line, line->len - 1);
    buf_append_string(line, ",\"key\":\"");
    base64_encode(line, buf_view(&key));
    buf_append_byte(line, '"');
    signer_sign(&signature, signer, buf_view(line));
    signed_line_write_ending(line, buf_view(&signature));
}
