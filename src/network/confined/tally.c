#include "network/confined/tally.h"

#include "base/text.h"
#include "network/confined/lock.h"
#include "network/confined/report.h"

#include <stdio.h>

struct tally {
    const char *name;
    const char *needed;
    struct traffic traffic;
    bool changed;
};

static struct tallies {
    struct LIST(struct tally *) all;
    size_t named[2]; /* blocked, allowed */
} lists[TRAFFIC_LISTS];
static struct arena arena;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void send_tally(struct tally *tally)
{
    struct report report = {.kind = REPORT_TRAFFIC, .traffic = tally->traffic};
    snprintf(report.name, sizeof report.name, "%s", tally->name);
    snprintf(report.text, sizeof report.text, "%s", tally->needed);
    report_send(&report);
    tally->changed = false;
}

static struct tally *find_tally(const struct tallies *list, const char *name, bool allowed)
{
    list_each (tally, &list->all)
        if ((*tally)->traffic.allowed == allowed && text_equal((*tally)->name, name))
            return *tally;
    return NULL;
}

struct tally *tally_count(struct tally_entry entry)
{
    const bool allowed = !entry.needed;
    struct tallies *list = &lists[entry.list];
    HOLD(&mutex);
    struct tally *tally = find_tally(list, entry.name, allowed);
    if (!tally && list->named[allowed] >= DESTINATIONS_MAX) {
        entry.name = DESTINATION_OTHERS;
        entry.needed = NULL;
        tally = find_tally(list, entry.name, allowed);
    }
    const bool is_news = !tally || (entry.rejects && !tally->traffic.rejects);
    if (!tally) {
        tally = arena_new(&arena, struct tally);
        *tally = (struct tally){
            .name = arena_text(&arena, entry.name),
            .needed = arena_text(&arena, entry.needed ? entry.needed : ""),
            .traffic = {.list = entry.list, .index = list->all.count, .allowed = allowed}};
        list_add(&arena, &list->all, tally);
        list->named[allowed]++;
    }
    tally->traffic.connections++;
    tally->traffic.rejects |= entry.rejects;
    tally->changed = true;
    if (is_news)
        send_tally(tally);
    return tally;
}

void tally_add_bytes(struct tally *tally, uint64_t bytes_out, uint64_t bytes_in)
{
    HOLD(&mutex);
    tally->traffic.bytes_out += bytes_out;
    tally->traffic.bytes_in += bytes_in;
    tally->changed = true;
}

void tallies_flush(void)
{
    HOLD(&mutex);
    for (size_t i = 0; i < TRAFFIC_LISTS; i++)
        list_each (tally, &lists[i].all)
            if ((*tally)->changed)
                send_tally(*tally);
}
