#include "base/json.h"

void json_merge(cJSON *settings, cJSON *more)
{
    while (more->child) {
        cJSON *item = cJSON_DetachItemViaPointer(more, more->child);
        cJSON *earlier = item->string ? json_get(settings, item->string) : NULL;
        if ((cJSON_IsObject(earlier) && cJSON_IsObject(item)) ||
            (cJSON_IsArray(earlier) && cJSON_IsArray(item))) {
            json_merge(earlier, item);
            continue;
        }
        cJSON_Delete(cJSON_DetachItemViaPointer(settings, earlier));
        cJSON_AddItemToArray(settings, item);
    }
    cJSON_Delete(more);
}
