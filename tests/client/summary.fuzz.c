/* No predicate, of any shape, gets a control character through `show`. */
#include "base/text.h"
#include "client/show.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    scoped(json) cJSON *predicate = json_parse((const char *)data, size, JSON_FOREIGN, &error);
    if (!predicate)
        return 0;
    scoped(buffer) struct buffer text = {0};
    summary_render(&(struct summary){.predicate = predicate, .path = "receipt.json"}, &text);
    if (!utf8_valid(text.data, text.size))
        abort();
    for (const uint8_t *at = (const uint8_t *)text.data; *at; at++)
        if ((*at < ' ' && *at != '\n') || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            abort();
    return 0;
}
