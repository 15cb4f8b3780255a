#include "sandbox/traps/records.h"

#include "base/file.h"
#include "base/system.h"

#include <pthread.h>

enum {
    GATHERED_BYTES = 32 * 1024
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct {
    int fd;
    struct buffer gathered;
    double due;
} records;

void records_open(int fd)
{
    records.fd = fd;
}

void records_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void records_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Blocks the command meanwhile. After a failure nothing more is sent, so RECORD_END is missing. */
static void send_all(void)
{
    if (records.fd >= 0 &&
        fd_write_all(records.fd, records.gathered.data, records.gathered.size) < 0)
        fd_release(&records.fd);
    records.gathered.size = 0;
}

void records_add(struct record record)
{
    record.time = clock_seconds();
    if (!records.gathered.size)
        records.due = record.time + GATHERING_MILLISECONDS / 1000.0;
    message_append(&records.gathered, carry_record, &record);
    if (records.gathered.size >= GATHERED_BYTES)
        send_all();
}

int records_send_due(void)
{
    if (!records.gathered.size)
        return -1;
    const double left = records.due - clock_seconds();
    if (left > 0)
        return (int)(left * 1000) + 1;
    send_all();
    return -1;
}

void records_finish(void)
{
    records_add((struct record){.kind = RECORD_END});
    send_all();
}
