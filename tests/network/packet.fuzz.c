/* As a packet from the raw socket. Its refusal must parse as the refusal of that very attempt. */
#include "network/confined/direct/packet.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct attempt attempt;
    struct attempt again;
    if (!attempt_parse(data, size, &attempt))
        return 0;
    const struct reset_packet reset = attempt_reset(&attempt);
    if (!attempt_parse((const unsigned char *)&reset, sizeof reset, &again) || !again.refused ||
        memcmp(&again.client, &attempt.client, sizeof again.client) != 0 ||
        memcmp(&again.server, &attempt.server, sizeof again.server) != 0)
        abort();
    return 0;
}
