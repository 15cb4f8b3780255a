/* Whatever a worker sends is read without harm, and no mount beyond its rights is accepted. */
#include "base/path.h"
#include "run/planning.h"

#include <string.h>

static void check_mounts(struct plan *plan, const struct mounts *mounts,
                         const struct staged_view *staged)
{
    const char *writable = "/work";
    const char *key = "/keys";
    const struct worker_rights rights = {.writable = {&writable, 1, 1}, .keys = {&key, 1, 1}};
    struct error error;
    if (rights_check_mounts(&rights, plan, mounts, staged, &error) < 0)
        return;
    list_each (mount, mounts) {
        if (mount->kind != MOUNT_BIND || mount->staged)
            continue;
        if (path_within(mount->source, key) || strstr(mount->source, "/../") ||
            (mount->writable && !mount->discards && !path_within(mount->source, writable)))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct contract contract;
    scoped(arena) struct arena arena = {0};
    for (int as_plan = 0; as_plan < 2; as_plan++) {
        scoped(message) struct message message = {.arena = &arena};
        struct plan plan = {.contract = &contract, .kind = kind_of(KIND_MANAGED)};
        struct planning planning = {&plan, .agent = &(struct agent_plan){0}};
        struct upcall upcall = {0};
        struct work_reply reply = {0};
        buffer_append(&message.bytes, data, size);
        carry_upcall(&message, &upcall);
        if (upcall.kind == UPCALL_REPLY && as_plan)
            carry_planning(&message, &planning);
        else if (upcall.kind == UPCALL_REPLY)
            carry_work_reply(&message, &reply);
        if (message_is_whole(&message)) {
            check_mounts(&plan, &upcall.job.mounts, NULL);
            check_mounts(&plan, &reply.mounts, reply.staged);
            check_mounts(&plan, &plan.mounts, plan.staged);
        }
        json_release(&reply.records);
        json_release(&planning.files.details);
    }
    return 0;
}
