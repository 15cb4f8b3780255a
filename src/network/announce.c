#include "network/announce.h"

void announce_blocked(const struct supervisor *supervisor, const char *destination,
                      const char *needed)
{
    cJSON *event = cJSON_CreateObject();
    json_add_text(event, "destination", destination);
    json_add_text(event, "allow", needed);
    events_send(supervisor->events, "blocked", event);
}

void announce_usage(const struct supervisor *supervisor, const struct observed_usage *usage)
{
    if (!supervisor->events)
        return;
    cJSON *event = members_to_json(usage_members, &(struct usage_record){.observed = usage});
    cJSON_DeleteItemFromObjectCaseSensitive(event, "reported");
    events_send(supervisor->events, "usage", event);
}
