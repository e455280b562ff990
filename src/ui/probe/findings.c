#include "ui/probe/findings.h"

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
