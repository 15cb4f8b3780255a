/* Whatever is read as a patch's files and moves must read the same once it is written again. */
#include "receipt/stage.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    struct error error;
    struct stage_record record;
    struct staged_files again = {0};
    scoped(json) cJSON *json = json_parse((const char *)data, size, JSON_FOREIGN, &error);
    if (!stage_from_json(&arena, json, &record))
        return 0;
    scoped(json) cJSON *written = staged_files_to_json(&record.files);
    if (!staged_files_from_json(&arena, written, &again) || again.count != record.files.count)
        abort();
    for (size_t i = 0; i < again.count; i++)
        if (strcmp(again.items[i].path, record.files.items[i].path) != 0)
            abort();
    struct staged_moves moves = {0};
    scoped(json) cJSON *moved = staged_moves_to_json(&record.moves);
    if (!staged_moves_from_json(&arena, moved, &moves) || moves.count != record.moves.count)
        abort();
    return 0;
}
