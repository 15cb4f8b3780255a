#include "sandbox/refusals.h"

#include "sandbox/features.h"
#include "sandbox/init.h"
#include "sandbox/set_ids.h"

static int hooks_channel;

bool refusal_answer(int listener, int channel, const struct seccomp_notif *notice)
{
    static unsigned told;
    const unsigned feature = feature_of_call(notice->data.nr);
    if (!feature)
        return set_ids_answer(listener, notice);
    if (!(told & feature))
        channel_send(channel,
                     &(struct sandbox_report){.kind = SANDBOX_REFUSED, .value = (int)feature});
    told |= feature;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){.id = notice->id, .error = -EPERM});
    return true;
}

static int turn(const struct pollfd *polled)
{
    struct seccomp_notif notice = {0};
    if ((polled->revents & POLLIN) && ioctl(polled->fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0)
        refusal_answer(polled->fd, hooks_channel, &notice);
    return -1;
}

const struct reaper_hooks *refusal_hooks(int listener, int channel)
{
    static struct reaper_hooks hooks;
    hooks = (struct reaper_hooks){.fds = {listener, -1}, .turn = turn};
    hooks_channel = channel;
    return &hooks;
}
