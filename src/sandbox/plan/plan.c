#include "sandbox/plan/plan.h"

#include "core/os/file.h"

#include <stdlib.h>
#include <unistd.h>

/* A record is a tag byte and a terminated string. A step's tag is TAG_STEP plus its kind, and it has two strings. */
#define VERSION "holdfast plan 1 " HOLDFAST_VERSION

enum tag {
    TAG_VERSION = 1,
    TAG_ARGUMENT,
    TAG_VARIABLE,
    TAG_FOLDER,
    TAG_CONFINER,
    TAG_MASK_FILE,
    TAG_MASK_FOLDER,
    TAG_OPTION,
    TAG_HOST_PORT,
    TAG_END,
    TAG_STEP,
};

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        free(plan->steps[i].path);
        free(plan->steps[i].value);
    }
    free(plan->steps);
    free(plan->host_ports);
    strings_free(&plan->arguments);
    strings_free(&plan->environment);
    free(plan->folder);
    free(plan->confiner);
    free(plan->mask_file);
    free(plan->mask_folder);
    *plan = (struct plan){0};
}

void plan_add(struct plan *plan, enum step_kind kind, const char *path, const char *value)
{
    struct step step = {kind, string_copy(path), string_copy(value ? value : "")};
    *ARRAY_PUSH(plan->steps, plan->step_count) = step;
}

static void plan_put_string(struct buf *out, const char *text)
{
    buf_append(out, view_of(text));
    buf_append_byte(out, '\0');
}

static void plan_put_record(struct buf *out, int tag, const char *text)
{
    buf_append_byte(out, (char)tag);
    plan_put_string(out, text);
}

static void plan_put_number(struct buf *out, int tag, unsigned number)
{
    AUTO_FREE char *text = string_format("%u", number);
    plan_put_record(out, tag, text);
}

void plan_encode_steps(struct buf *out, const struct plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        plan_put_record(out, TAG_STEP + (int)plan->steps[i].kind, plan->steps[i].path);
        plan_put_string(out, plan->steps[i].value);
    }
    plan_put_record(out, TAG_END, "");
}

void plan_encode(struct buf *out, const struct plan *plan)
{
    plan_put_record(out, TAG_VERSION, VERSION);
    plan_put_record(out, TAG_FOLDER, plan->folder);
    plan_put_record(out, TAG_CONFINER, plan->confiner);
    plan_put_record(out, TAG_MASK_FILE, plan->mask_file);
    plan_put_record(out, TAG_MASK_FOLDER, plan->mask_folder);
    for (size_t i = 0; i < plan->arguments.count; i++)
        plan_put_record(out, TAG_ARGUMENT, plan->arguments.items[i]);
    for (size_t i = 0; i < plan->environment.count; i++)
        plan_put_record(out, TAG_VARIABLE, plan->environment.items[i]);
    for (unsigned i = 0; i < PLAN_OPTIONS; i++)
        if (plan->options[i])
            plan_put_number(out, TAG_OPTION, i);
    for (size_t i = 0; i < plan->host_port_count; i++)
        plan_put_number(out, TAG_HOST_PORT, plan->host_ports[i]);
    plan_encode_steps(out, plan);
}

static const char *plan_take_string(struct view *rest)
{
    size_t end = view_find_byte(*rest, '\0');
    if (end == NOT_FOUND)
        return NULL;
    const char *text = rest->data;
    *rest = view_from(*rest, end + 1);
    return text;
}

static bool plan_apply_number(struct plan *plan, int tag, const char *text)
{
    uint64_t number = 0;
    if (!view_to_number(view_of(text), &number) || number > (tag == TAG_OPTION ? PLAN_OPTIONS - 1 : UINT16_MAX))
        return false;
    if (tag == TAG_OPTION)
        plan->options[number] = true;
    else
        *ARRAY_PUSH(plan->host_ports, plan->host_port_count) = (uint16_t)number;
    return true;
}

static bool plan_apply_record(struct plan *plan, int tag, const char *text, struct view *rest)
{
    char **const fields[] = {&plan->folder, &plan->confiner, &plan->mask_file, &plan->mask_folder};
    if (tag == TAG_ARGUMENT || tag == TAG_VARIABLE) {
        strings_add(tag == TAG_ARGUMENT ? &plan->arguments : &plan->environment, text);
        return true;
    }
    if (tag >= TAG_FOLDER && tag <= TAG_MASK_FOLDER) {
        string_replace(fields[tag - TAG_FOLDER], text);
        return true;
    }
    if (tag == TAG_OPTION || tag == TAG_HOST_PORT)
        return plan_apply_number(plan, tag, text);
    const char *value = plan_take_string(rest);
    if (!value || tag < TAG_STEP || tag >= TAG_STEP + (int)STEP_KINDS)
        return false;
    plan_add(plan, (enum step_kind)(tag - TAG_STEP), text, value);
    return true;
}

bool plan_decode(struct plan *plan, struct view bytes, struct error *err)
{
    const char *record = plan_take_string(&bytes);
    if (!record || record[0] != TAG_VERSION || !string_equal(record + 1, VERSION))
        return error_set(err, ERROR_INVALID, "holdfast and holdfast-sandbox differ in version; install Holdfast again");
    while ((record = plan_take_string(&bytes)) != NULL && record[0]) {
        bool whole = plan->arguments.count && plan->folder && plan->confiner && plan->mask_file && plan->mask_folder;
        if (record[0] == TAG_END && whole)
            return true;
        if (!plan_apply_record(plan, record[0], record + 1, &bytes))
            break;
    }
    return error_set(err, ERROR_INVALID, "the launch plan is damaged");
}

bool plan_decode_steps(struct plan *plan, struct view bytes, struct error *err)
{
    for (const char *record; (record = plan_take_string(&bytes)) != NULL;) {
        if (record[0] == TAG_END)
            return true;
        if (record[0] < TAG_STEP || !plan_apply_record(plan, record[0], record + 1, &bytes))
            break;
    }
    return error_set(err, ERROR_INVALID, "the list of masks is damaged");
}

bool plan_receive(struct plan *plan, struct error *err)
{
    AUTO_BUF struct buf bytes = {0};
    if (lseek(DESCRIPTOR_PLAN, 0, SEEK_SET) != 0)
        return error_errno(err, "cannot read the launch plan");
    return fd_read_all(&bytes, DESCRIPTOR_PLAN, PLAN_MAX_BYTES, "the launch plan", err) &&
           plan_decode(plan, buf_view(&bytes), err);
}
