"""Puts random faults of a provider before and among a mock's turns, which come on stdin.

usage: faulty_turns.py API SEED [--hurried]
With --hurried, each turn becomes one call, and some stall for longer than hurried.py waits.
Otherwise a turn comes after at most two faults, so that a CLI's retries get it through.
"""
import json
import random
import sys

api, hurried = sys.argv[1], "--hurried" in sys.argv
random.seed(sys.argv[2])
OVERLOADED = {
    "anthropic": {"overloaded": True},
    "openai": {"raw": ['data: {"type": "error", "error": {"message": "overloaded"}}\n\n']},
    "gemini": {"raw": ['data: {"error": {"code": 503, "message": "overloaded"}}\n\n']}}[api]
CUTS = {"anthropic": ["close", "error"], "openai": [True], "gemini": ["reset", "eof"]}[api]


def usage():
    """Within what the requests allow: at most 500 tokens of output."""
    read, cached, written = random.randint(50, 900), random.randint(0, 50), random.randint(2, 500)
    return {"anthropic": {"input_tokens": read, "cache_read_input_tokens": cached,
                          "cache_creation_input_tokens": 0, "output_tokens": written},
            "openai": [read, cached, written, 0],
            "gemini": {"promptTokenCount": read, "cachedContentTokenCount": cached,
                       "candidatesTokenCount": written, "totalTokenCount": read + written}}[api]


def fault():
    soon = {"retry-after": 0, "retry-after-ms": 1}
    return random.choice([
        {"text": "Half", "cut": random.choice(CUTS), "usage": usage()},
        {"text": "Half", "cut": random.choice(CUTS), "usage": usage(), "stall": 0.1},
        {"status": 429, "headers": soon}, {"status": random.choice([500, 503]), "headers": soon},
        OVERLOADED])


turns = []
for turn in json.load(sys.stdin):
    turn = {**turn, "usage": usage(), "stall": random.choice([0] * 9 + [0.7 if hurried else 0.2])}
    if hurried:
        turns.append(fault() if random.random() < 0.3 else turn)
    else:
        turns += [fault() for _ in range(random.choice([0, 0, 1, 1, 2]))] + [turn]
json.dump(turns, sys.stdout)
