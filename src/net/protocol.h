/*
 * All that passes between the supervisor and tallybox-net. The configuration (see config.c) is
 * JSON on stdin. After it, each packet on the control socket is one order or one report.
 */
#pragma once

#include "base/error.h"
#include "base/tokens.h"

#include <stddef.h>

enum service_kind {
    SERVICE_PROXY,
    SERVICE_GATEWAY,
    SERVICE_FORWARD, /* the same port of the host's loopback */
};

/* One byte. Either is answered by REPORT_DONE. */
enum order {
    ORDER_FINISH, /* the child is gone: deliver what it sent, and read the replies under way */
    ORDER_STOP,   /* drop everything now */
};

enum {
    /* For allowed and for blocked ones each. The rest are summed under DESTINATION_OTHERS. */
    DESTINATIONS_MAX = 1000,
    NAMES_MAX = 1024, /* of each kind */
    REPORT_NAME_SIZE = 272,
    REPORT_TEXT_SIZE = 768,
};

#define DESTINATION_OTHERS "*"

enum name_kind {
    NAME_MODEL,
    NAME_EFFORT,
    NAME_SESSION,
    NAME_TOOL,
    NAME_CALL,
    NAME_KINDS,
};

enum report_kind {
    REPORT_DESTINATION, /* `traffic` of `name` so far; if blocked, `text` is the entry it needs */
    REPORT_USAGE,       /* `usage` so far */
    REPORT_NAME,        /* `name`, of `name_kind`, was seen on the wire */
    REPORT_VERDICT,     /* `reason`, with the message in `text` */
    REPORT_NOTICE,      /* `text` is for the user */
    REPORT_DONE,
};

struct traffic {
    uint64_t index; /* destinations are numbered from 0 as they appear */
    uint64_t allowed;
    uint64_t connections;
    uint64_t bytes_out;
    uint64_t bytes_in;
};

struct usage_totals {
    struct tokens tokens;
    uint64_t requests;
    uint64_t open;    /* replies under way */
    uint64_t cut;     /* replies that ended early */
    uint64_t missing; /* whole replies without usage */
};

struct report {
    enum report_kind kind;
    union {
        struct traffic traffic;
        struct usage_totals usage;
        enum name_kind name_kind;
        enum reason reason;
    };
    char name[REPORT_NAME_SIZE];
    char text[REPORT_TEXT_SIZE];
};
