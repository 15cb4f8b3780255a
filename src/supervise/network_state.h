/* What the network_*.c files share. */
#pragma once

#include "net/protocol.h"
#include "supervise/network.h"

struct port {
    enum service_kind kind;
    struct watch watch; /* holds the listening socket until tallybox-net has it */
};

enum net_phase {
    NET_WAITING, /* for the first connection */
    NET_RUNNING,
    NET_STOPPING, /* it has been told to drop everything */
    NET_ENDED,
};

struct network {
    struct run *run;
    struct listeners listeners;
    struct port *ports; /* one for each listener */
    struct gateway_address address;
    char *key;

    enum net_phase phase;
    pid_t pid;
    struct watch control;
    double kill_at;    /* while it is stopping */
    double end_at;     /* when a child that has spent its budget is ended, or 0 */
    double explain_at; /* when the user is told why the run has not ended yet */
    bool finishing;    /* the child is gone */
    bool reports_lost; /* tallybox-net ended without saying that it was done */

    struct network_record destinations;
    size_t notices;
    const char *last_notice;
    struct usage_totals totals;
    struct gateway_view view;
};

/* network_config.c. The key is for `network->key`; a missing one is credential_missing. */
int network_read_key(struct network *network, struct error *error);
/* What tallybox-net reads at its start. */
int network_write_config(const struct network *network, int control_fd, struct buffer *text,
                         struct error *error);

/* network_process.c. Watches the listening sockets, or starts tallybox-net at once for an agent. */
void network_watch(struct network *network);
/* Lets tallybox-net finish its work, as far as the run's limits allow, and waits for its end. */
void network_drain(struct network *network);
/* Ends tallybox-net and closes the sockets. Takes any phase. */
void network_kill(struct network *network);

/* network_reports.c. False for a report that makes no sense. */
bool network_take_report(struct network *network, struct report *report);
