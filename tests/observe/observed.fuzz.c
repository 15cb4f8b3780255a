/* A script and a report of it, of any bytes, are matched without a fault, and no value shows. */
#include "agent/confined/shell_call.h"
#include "base/text.h"
#include "observe/reported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped(arena) struct arena arena = {0};
    scoped(buffer) struct buffer script = {0};
    const char *text = arena_bytes(&arena, data, size);
    struct contract contract = {0};
    list_add(&arena, &contract.env, (struct named_text){"A_KEY", "hidden"});
    list_add(&arena, &contract.env, (struct named_text){"B_KEY", "denden"});
    const struct masks masks = masks_of(&arena, &contract, NULL);

    const struct observed_command command = {.index = 2, .confirmed = true};
    struct candidates candidates = {0};
    struct agent_record agent = {0};
    candidates_add(&arena, &candidates, text, NULL)->command = &command;
    list_add(&arena, &agent.commands,
             (struct command_record){
                 .command = text, .script = shell_call_script(text, &script) ? script.data : NULL});
    reported_check(&arena, &candidates, &masks, &agent);
    const char *masked = masks_apply(&masks, &arena, text);
    if (strstr(masked, "hidden") || strstr(masked, "denden"))
        abort();
    return 0;
}
