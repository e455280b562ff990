#include "core/proto/findings.h"

#include <stdarg.h>
#include <stdio.h>

static cJSON *findings_of_boundary(cJSON *findings, const char *boundary)
{
    cJSON *found = json_get(findings, boundary);
    if (found)
        return found;
    found = json_set(findings, boundary, json_new_object());
    json_set(found, "probes", json_new_array());
    return found;
}

void findings_add(cJSON *findings, struct finding finding, const char *format, ...)
{
    char detail[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    cJSON *probe =
        json_set(json_array(findings_of_boundary(findings, finding.boundary), "probes"), NULL, json_new_object());
    json_set_string(probe, "name", finding.name);
    json_set_string(probe, "attempt", finding.attempt);
    json_set_bool(probe, "refused", finding.refused);
    json_set_bool(probe, "control_passed", finding.control_passed);
    json_set_view(probe, "detail", view_of(detail));
}

void findings_fail(cJSON *findings, const char *boundary, const struct error *failure)
{
    json_set_view(findings_of_boundary(findings, boundary), "failure", view_of(failure->message));
}

void findings_add_lack(cJSON *findings, const char *boundary, const char *who, const char *lack)
{
    cJSON *found = findings_of_boundary(findings, boundary);
    const char *earlier = json_text(found, "lacks");
    AUTO_FREE char *lacks = string_format("%s%s%s: %s", earlier, *earlier ? "; " : "", who, lack);
    json_set_string(found, "lacks", lacks);
}

enum boundary_status findings_weigh(struct buf *words, const cJSON *findings, const struct boundary_terms *terms)
{
    const cJSON *found = json_get(findings, terms->id);
    buf_append_string(words, json_text(found, "failure"));
    if (words->len)
        return terms->unproven;
    enum boundary_status status = BOUNDARY_ENFORCED;
    const cJSON *probe;
    cJSON_ArrayForEach(probe, json_array(found, "probes")) {
        buf_format(words, "%s%s: %s", words->len ? "; " : "", json_text(probe, "attempt"), json_text(probe, "detail"));
        if (!json_true(probe, "refused"))
            status = BOUNDARY_OPEN;
        else if (!json_true(probe, "control_passed") && status == BOUNDARY_ENFORCED)
            status = terms->unproven;
    }
    if (words->len)
        return status;
    buf_append_string(words, terms->reason);
    return terms->unprobed;
}

void findings_conclude(cJSON *findings, const struct boundary_terms *terms, bool stopped)
{
    AUTO_BUF struct buf words = {0};
    enum boundary_status status = findings_weigh(&words, findings, terms);
    cJSON *found = findings_of_boundary(findings, terms->id);
    if (status == BOUNDARY_ENFORCED && stopped)
        status = BOUNDARY_BLOCKED;
    if (status == BOUNDARY_ENFORCED && terms->lacks)
        json_set_string(found, "lacks", terms->lacks);
    if (status == BOUNDARY_ENFORCED && json_string(found, "lacks")) {
        status = BOUNDARY_REDUCED;
        buf_format(&words, "; reduced: %s", json_text(found, "lacks"));
    }
    cJSON_DeleteItemFromObjectCaseSensitive(found, "failure");
    json_set_string(found, "id", terms->id);
    json_set_string(found, "status", boundary_status_names[status]);
    json_set_string(found, "mechanism", terms->mechanism);
    json_set_view(found, "probe", buf_view(&words));
}
