/* What the targets share. A target takes any bytes, and aborts if a promise of the code under test does not hold.
 * None of those listed here starts a process, opens a socket or writes a file, and each has a folder of its name in
 * seeds/. The gate's targets are in linux/gate. */
#pragma once

#include "core/base/json.h"
#include "core/base/utf8.h"

/* clang-format off */
#define FUZZ_TARGETS(X) \
    X(json) X(encoding) X(frames) X(plan) X(audit) X(pack) X(sse) X(chat) X(messages) X(responses) X(url) X(proxy) \
    X(mcp) X(policy) X(config) X(glob) X(shell) X(patch) X(html) X(terminal) X(markdown) X(screen) X(revision)
/* clang-format on */

#define X(name) void fuzz_##name(struct view input);
FUZZ_TARGETS(X)
#undef X

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
#define REQUIRE_SAME(left, right) fuzz_require_same(left, right, __FILE__, __LINE__)

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);
void fuzz_require_same(struct view left, struct view right, const char *file, int line);

/* Removes the first line from `input`, and returns it without its end. */
struct view take_line(struct view *input);
/* Removes 1 to 8 bytes, as a slow connection would deliver them. The first of them says how many. */
struct view take_piece(struct view *input);
/* Whether it is UTF-8 with no control but newline and tab, and no mark that reorders text. */
bool is_harmless(struct view text);
