/* Of the rules for one operation the last that matches decides, so each denial names the operations as the grant that
 * it narrows does, and comes after it. */
#include "sandbox/launch/seatbelt.h"

#include "core/base/map.h"

#include <stdlib.h>
#include <string.h>

#define LOOK "file-read-metadata file-test-existence"
#define READ "file-read* file-test-existence file-map-executable process-exec*"
#define WRITE "file-write* file-clone"

static const char opening[] =
    "(version 1)\n"
    "(deny default)\n"
    /* The default does not cover every operation. */
    "(deny process-info* file-map-executable file-ioctl file-write* nvram* iokit-get-properties)\n"
    "(allow process-fork)\n"
    "(allow signal (target same-sandbox))\n"
    "(allow process-info* (target same-sandbox))\n"
    /* Nothing of kern.proc, which shows other programs' variables. */
    "(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
    "  (sysctl-name-prefix \"kern.os\") (sysctl-name \"kern.version\" \"kern.hostname\" \"kern.argmax\"\n"
    "  \"kern.maxfilesperproc\" \"kern.ngroups\" \"kern.usrstack64\" \"sysctl.proc_translated\" \"vm.loadavg\"))\n"
    /* Users' names. No other service, since each acts outside the sandbox. */
    "(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\"))\n"
    /* Not /System as a whole: the users' files are mounted below it. */
    "(allow " READ " (literal \"/\") (subpath \"/System/Library\") (subpath \"/System/Cryptexes\")\n"
    "  (subpath \"/System/Volumes/Preboot/Cryptexes\") (subpath \"/Library/Apple\")\n"
    "  (subpath \"/Library/Developer/CommandLineTools\") (subpath \"/Applications/Xcode.app\")\n"
    "  (subpath \"/private/var/db/timezone\") (subpath \"/private/var/select\")\n"
    "  (literal \"/private/var/db/xcode_select_link\") (literal \"/dev/random\") (literal \"/dev/urandom\"))\n"
    "(allow " LOOK " (literal \"/var\") (literal \"/dev\") (literal \"/private/var\") (literal \"/private/var/db\")\n"
    "  (literal \"/Applications\") (literal \"/Library\") (literal \"/Library/Developer\") (literal \"/System\"))\n"
    "(allow file-read* file-test-existence file-write-data (literal \"/dev/null\") (literal \"/dev/zero\")\n"
    "  (subpath \"/dev/fd\"))\n";

static const char closing[] =
    /* Rules go by name, and a hard link or a cloned folder would give a file another. */
    "(deny file-link)\n"
    "(deny file-clone (vnode-type DIRECTORY))\n"
    /* F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a descriptor that is open for reading. */
    "(deny system-fcntl (fcntl-command 80 110))\n"
    /* Loopback and Unix sockets too: they are the host's. */
    "(deny network*)\n";

void seatbelt_free(struct seatbelt *seatbelt)
{
    buf_free(&seatbelt->text);
    strings_free(&seatbelt->parameters);
}

bool seatbelt_step_is_moved(const struct step *step)
{
    return (step->kind == STEP_READ || step->kind == STEP_WRITE) && !string_equal(step->path, step->value);
}

struct writer {
    struct seatbelt *out;
    struct map visible; /* paths whose status may be read */
    struct map fixed;   /* paths that cannot be removed or renamed */
};

static void seatbelt_rule(struct writer *writer, const char *verdict, const char *filter, struct view path)
{
    char *name = string_format("P%zu", writer->out->parameters.count / 2);
    buf_format(&writer->out->text, "(%s (%s (param \"%s\")))\n", verdict, filter, name);
    strings_take(&writer->out->parameters, name);
    strings_take(&writer->out->parameters, view_copy(path));
}

/* One rule for `path` and for each folder above it, but for those in `done`. */
static void rule_upwards(struct writer *writer, struct map *done, const char *verdict, const char *path)
{
    for (struct view rest = view_of(path); rest.len && !map_has(done, rest);) {
        (void)map_slot(done, rest);
        seatbelt_rule(writer, verdict, "literal", rest);
        while (rest.len && rest.data[--rest.len] != '/')
            continue;
    }
}

static void seatbelt_fix_in_place(struct writer *writer, const char *path)
{
    rule_upwards(writer, &writer->fixed, "deny file-write-unlink", path);
}

static void seatbelt_grant(struct writer *writer, const char *path, bool writable)
{
    rule_upwards(writer, &writer->visible, "allow " LOOK, path);
    seatbelt_rule(writer, "allow " READ, "subpath", view_of(path));
    seatbelt_rule(writer, writable ? "allow " WRITE : "deny file-write*", "subpath", view_of(path));
    /* Or a command could leave a link in its place, for the next command's grant to follow. */
    seatbelt_fix_in_place(writer, path);
}

static void seatbelt_withhold(struct writer *writer, const char *verdict, const char *path)
{
    seatbelt_rule(writer, verdict, "subpath", view_of(path));
    seatbelt_fix_in_place(writer, path);
}

static void write_step(struct writer *writer, const struct step *step)
{
    switch (step->kind) {
    case STEP_LINK:
        rule_upwards(writer, &writer->visible, "allow " LOOK, step->path);
        break;
    case STEP_READ:
    case STEP_WRITE:
        seatbelt_grant(writer, step->value, step->kind == STEP_WRITE);
        break;
    case STEP_COVER_FILE:
    case STEP_COVER_FOLDER:
    case STEP_MASK_FILE:
    case STEP_MASK_FOLDER:
        seatbelt_withhold(writer, "deny " READ " " WRITE, step->path);
        /* Its name is no secret, and `ls -l` and `git status` would fail on it. */
        seatbelt_rule(writer, "allow " LOOK, "literal", view_of(step->path));
        break;
    case STEP_SEAL:
    case STEP_SEAL_LINK:
        seatbelt_withhold(writer, "deny file-write*", step->path);
        break;
    case STEP_PIN:
        seatbelt_fix_in_place(writer, step->path);
        break;
    case STEP_TEMPORARY:
    case STEP_FILE:
    case STEP_OVERLAY:
    case STEP_MIRROR:
    case STEP_SHARE:
    case STEP_OVERLAY_UNSEEN:
    case STEP_LOWER:
    case STEP_APART:
    case STEP_KINDS:
        break;
    }
}

/* What is moved may lie in a covered folder, so it follows the covers. Nothing follows the masks. */
enum pass { PASS_IN_PLACE, PASS_MOVED, PASS_MASKS };

static void write_pass(struct writer *writer, const struct plan *plan, enum pass pass)
{
    for (const struct step *step = plan->steps; step != END_OF(plan->steps, plan->step_count); step++) {
        enum pass own = seatbelt_step_is_moved(step) ? PASS_MOVED : PASS_IN_PLACE;
        if (pass == (step_is_mask(step->kind) ? PASS_MASKS : own))
            write_step(writer, step);
    }
}

void seatbelt_generate(struct seatbelt *seatbelt, const struct plan *plan, const char *folder)
{
    struct writer writer = {.out = seatbelt};
    buf_append_string(&seatbelt->text, opening);
    write_pass(&writer, plan, PASS_IN_PLACE);
    seatbelt_grant(&writer, folder, true);
    write_pass(&writer, plan, PASS_MOVED);
    write_pass(&writer, plan, PASS_MASKS);
    buf_append_string(&seatbelt->text, closing);
    map_free(&writer.visible, NULL);
    map_free(&writer.fixed, NULL);
}

/* `*text` is `skip` bytes and then a path. */
static void seatbelt_relocate_path(char **text, size_t skip, const struct plan *plan, const char *folder)
{
    const struct step *found = NULL;
    for (size_t i = 0; i < plan->step_count; i++)
        if (string_equal(plan->steps[i].path, *text + skip))
            found = &plan->steps[i];
    if (!found || (found->kind != STEP_TEMPORARY && !seatbelt_step_is_moved(found)))
        return;
    char *moved = found->kind == STEP_TEMPORARY ? string_format("%.*s%s%s", (int)skip, *text, folder, found->path)
                                                : string_format("%.*s%s", (int)skip, *text, found->value);
    free(*text);
    *text = moved;
}

void seatbelt_relocate(struct plan *plan, const char *folder)
{
    seatbelt_relocate_path(&plan->folder, 0, plan, folder);
    seatbelt_relocate_path(&plan->arguments.items[0], 0, plan, folder);
    for (size_t i = 0; i < plan->environment.count; i++) {
        char **variable = &plan->environment.items[i];
        if (string_starts(*variable, "HOME=") || string_starts(*variable, "TMPDIR="))
            seatbelt_relocate_path(variable, strcspn(*variable, "=") + 1, plan, folder);
    }
}
