/* Passes a client's input on to a wrapped CLI, without its key and within the lane's rules. */
#pragma once

#include "client/wrapper_requests.h"
#include "job/masks.h"

/* Masks for every key that the caller's environment has for this lane or contract. */
struct masks wrapper_key_masks(const struct wrapper *wrapper);
/* Copies stdin to `fd`, until stdin ends or the reader of `fd` is gone. */
void wrapper_input_relay(struct wrapper *wrapper, const struct masks *keys, int fd);
/* Reads what the client is still sending, so that it fails on the refusal and not on EPIPE. */
void wrapper_input_drain(void);
