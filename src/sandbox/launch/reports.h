/* What holdfast-sandbox tells the gate over the control socket: an enum report in one byte, then what that kind
 * carries. A report is sent whole, so its rest is there once its first byte is. */
#pragma once

#include "sandbox/plan/plan.h"

enum { REPORT_ADDRESS_BYTES = 46 };

struct report_detail {
    uint16_t port;
    char address[REPORT_ADDRESS_BYTES];
};

struct received_report {
    int kind;
    int fd; /* the receiver's to close; -1 if none came */
    struct report_detail detail;
};

enum reception { RECEPTION_REPORT, RECEPTION_NOT_YET, RECEPTION_END };

/* `detail` is for REPORT_LISTENING and REPORT_ATTEMPTED, and otherwise NULL. `fd` is lent, or -1. */
bool report_send(int socket, enum report kind, const struct report_detail *detail, int fd);
enum reception report_receive(struct received_report *report, int socket);
