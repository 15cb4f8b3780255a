#include "run/revocation.h"

#include "base/file.h"
#include "base/system.h"

#include <string.h>
#include <sys/stat.h>

/* A file that is being saved in place is empty or cut for a moment. */
static const double saving_seconds = 0.25;

struct revocation {
    struct supervisor *supervisor;
    struct holdings held;
    struct watch timer;
    struct stat files[2]; /* the boundary and the ceiling, when they last held */
    double unreadable_since;
    bool revoked;
};

static void check(struct revocation *revocation, bool last_chance)
{
    const struct own_files *own = &revocation->held.permissions->own;
    struct stat now[COUNT(revocation->files)] = {0};
    bool changed = false;
    for (size_t i = 0; i < own->authority_files.count; i++)
        changed = stat(own->authority_files.items[i].path, &now[i]) < 0 ||
                  !stat_unchanged(&revocation->files[i], &now[i]) || changed;
    if (!changed || revocation->revoked)
        return;

    struct error error;
    if (holdings_recheck(&revocation->held, &error) == 0) {
        memcpy(revocation->files, now, sizeof now);
        revocation->unreadable_since = 0;
        return;
    }
    if (revocation->unreadable_since == 0)
        revocation->unreadable_since = clock_seconds();
    if (error.reason == REASON_INVALID_CONTRACT && !last_chance &&
        clock_seconds() < revocation->unreadable_since + saving_seconds)
        return;
    revocation->revoked = true;
    supervisor_stop(revocation->supervisor, END_AT_ONCE, REASON_BOUNDARY_REVOKED,
                    "the run's authority was taken back: %s", error.message);
}

static void on_timer(void *owner, short events)
{
    (void)events;
    struct revocation *revocation = owner;
    const double began = clock_seconds();
    check(revocation, false);
    revocation->timer.deadline = loop_next_sample(began);
}

struct revocation *revocation_open(struct supervisor *supervisor, const struct holdings *held)
{
    const struct own_files *own = &held->permissions->own;
    struct revocation *revocation = arena_new(supervisor->arena, struct revocation);
    *revocation = (struct revocation){
        .supervisor = supervisor,
        .held = *held,
        .timer = {-1, 0, loop_next_sample(clock_seconds()), on_timer, revocation}};
    for (size_t i = 0; i < own->authority_files.count; i++)
        revocation->files[i] = own->authority_files.items[i].status;
    if (own->authority_files.count)
        loop_add(&supervisor->loop, &revocation->timer);
    return revocation;
}

void revocation_check(struct revocation *revocation)
{
    check(revocation, true);
}
