/* The run's usage, and the budget that model calls take turns at. Any thread may call these. */
#pragma once

#include "net/admit.h"

/* One model call's part in the totals. */
struct account_entry {
    bool open;
    uint64_t number; /* from 0, in the order of admission */
    struct tokens counted;
};

/* An agent has one client session, the first seen: a call with another or none is refused. */
bool account_admit_session(struct admission *admission);
/*
 * Under a budget, waits for the call before. False with a refusal when the budget is spent, and
 * without one when the client at `client_fd` has left meanwhile.
 */
bool account_open(struct account_entry *entry, struct admission *admission, int client_fd);
/* Reports the call's tokens so far, and that there is traffic. */
void account_update(struct account_entry *entry, const struct tokens *tokens);
void account_settle(struct account_entry *entry, const struct tokens *tokens,
                    enum meter_result result);
/* For a call that never left. */
void account_cancel(struct account_entry *entry);

bool account_has_open_calls(void);
/* The last report stands from here on: any further call blocks for good. */
void account_close(void);
