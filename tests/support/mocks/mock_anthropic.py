#!/usr/bin/env python3
"""A scripted Anthropic Messages API. scripted.py has the usage and the common keys of a turn.

SCRIPT is a list of turns, or {"turns": [...], "routes": {"MARKER": [...]}, "tag": "..."}. The last
turn repeats. A request whose first message holds MARKER takes that route's turns. A turn may have:
  text, thinking, tools: [[name, input]...]   the reply's content blocks
  usage                       overrides the generated numbers; null leaves usage out
  error_type, stop_reason     what an error or the reply claims
  cut: "close" | "error"      break the stream inside the first block
  overloaded: true            a stream whose only event is an error
Reply n has input 1000+n, output 50+n, cache write 200+n and cache read 3000+n.

It also answers at the paths of Bedrock and Vertex. With "aws_secret" in SCRIPT, a request must be
signed with that, and is recorded with the signature's `scope`.
"""
import json
import re
from urllib.parse import unquote

import aws
import scripted

CALL = re.compile(r"/v1/messages$|/model/(?P<bedrock>[^/]+)/invoke(-with-response-stream)?$"
                  r"|/publishers/anthropic/models/(?P<vertex>[^:]+):(rawPredict|streamRawPredict)$")
COUNT = ("/v1/messages/count_tokens", "/count-tokens", "/count-tokens:rawPredict")


def makers_name(model):
    """A platform answers with Anthropic's own name for the model."""
    return re.sub(r"^.*anthropic\.|-v\d+(:\d+)?$", "", unquote(model)).replace("@", "-")


def usage_of(turn, n):
    if turn.get("usage", {}) is None:
        return None
    return {"input_tokens": 1000 + n, "output_tokens": 50 + n,
            "cache_creation_input_tokens": 200 + n, "cache_read_input_tokens": 3000 + n,
            **turn.get("usage", {})}


def tokens_of(usage):
    return usage and scripted.tokens(usage["input_tokens"], usage["cache_read_input_tokens"],
                                     usage["cache_creation_input_tokens"], usage["output_tokens"])


def blocks_of(turn, label):
    blocks = []
    if "thinking" in turn:
        blocks.append({"type": "thinking", "thinking": turn["thinking"], "signature": "c2ln"})
    if "text" in turn:
        blocks.append({"type": "text", "text": turn["text"]})
    for i, (name, arguments) in enumerate(turn.get("tools", [])):
        blocks.append({"type": "tool_use", "id": f"toolu_{label}_{i}", "name": name,
                       "input": arguments})
    return blocks


def start_and_deltas(block):
    if block["type"] == "tool_use":
        return {**block, "input": {}}, [
            {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    if block["type"] == "thinking":
        return {**block, "thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block["signature"]}]
    return {**block, "text": ""}, [{"type": "text_delta", "text": block["text"]}]


class Anthropic(scripted.Provider):
    def error_body(self, status, turn):
        return {"type": "error", "error": {"type": turn.get("error_type", "api_error"),
                                           "message": turn.get("message", "scripted error")}}

    def event(self, kind, **fields):
        event = {"type": kind, **fields}
        self.chunk(aws.event_frame(event) if self.is_framed()
                   else f"event: {kind}\ndata: {json.dumps(event)}\n\n")

    def is_framed(self):
        return self.route.endswith("/invoke-with-response-stream")

    def begin_stream(self, turn):
        framed = {"content_type": "application/vnd.amazon.eventstream"} if self.is_framed() else {}
        super().begin_stream({**framed, **turn})

    def scope(self):
        secret = self.server.script.get("aws_secret")
        return secret and aws.signed_scope(self, secret)

    def record(self, status, served=None, **more):
        super().record(status, served, scope=self.scope(), **more)

    def answer(self):
        if "aws_secret" in self.server.script and not self.scope():
            return self.refuse(403, {"message": "the signature does not match: {key}"})
        if self.command == "POST" and self.route.endswith(COUNT):
            self.record(200)
            count = len(self.raw) // 4
            return self.send_json(200, {"input_tokens": count, "inputTokens": count}, {})
        call = CALL.search(self.route)
        if self.command != "POST" or not call:
            return self.refuse(404, {"error_type": "not_found_error", "message": "not found"})

        script = self.server.script
        first = json.dumps(self.body.get("messages", [])[:1])
        route = next((marker for marker in script.get("routes", {}) if marker in first), "")
        n, turn = self.take(script["routes"][route] if route else script["turns"], route)
        if model := call["bedrock"] or call["vertex"]:
            turn = {"model": makers_name(model), **turn}
        if turn.get("overloaded"):
            self.record(200)
            self.begin_stream(turn)
            self.event("error", **self.error_body(529, {"error_type": "overloaded_error"}))
            self.chunk("")
        elif not self.answered_plainly(turn):
            self.reply(turn, f"{script.get('tag', '')}{n}", usage_of(turn, n))

    def reply(self, turn, label, usage):
        stop = turn.get("stop_reason", "tool_use" if turn.get("tools") else "end_turn")
        message = {"id": f"msg_{label}", "type": "message", "role": "assistant",
                   "model": turn.get("model", self.body.get("model")),
                   "content": blocks_of(turn, label), "stop_reason": stop, "stop_sequence": None}
        early = usage and {**usage, "output_tokens": 1}
        if self.body.get("stream") or self.is_framed():
            self.record(200, tokens_of(early if "cut" in turn else usage), cut=turn.get("cut"),
                        billed=tokens_of(usage))
            self.stream(turn, message, early, usage)
        elif "cut" in turn:
            self.record(0, cut=turn["cut"], billed=tokens_of(usage))
            self.close_connection = True
        else:
            self.record(200, tokens_of(usage))
            self.pause(turn)
            self.send_json(200, {**message, "usage": usage} if usage else message, turn)

    def stream(self, turn, message, early, usage):
        self.begin_stream(turn)
        self.event("message_start", message={**message, "content": [], "stop_reason": None,
                                             **({"usage": early} if usage else {})})
        for index, block in enumerate(message["content"]):
            start, deltas = start_and_deltas(block)
            self.event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                self.event("content_block_delta", index=index, delta=delta)
            self.pause(turn)
            if "cut" in turn:
                break
            self.event("content_block_stop", index=index)
        if turn.get("cut") == "error":
            self.event("error", **self.error_body(529, {"error_type": "overloaded_error", **turn}))
        elif "cut" in turn:
            self.close_connection = True
            return
        else:
            self.event("message_delta",
                       delta={"stop_reason": message["stop_reason"], "stop_sequence": None},
                       **({"usage": {"output_tokens": usage["output_tokens"]}} if usage else {}))
            self.event("message_stop")
        self.chunk("")


if __name__ == "__main__":
    scripted.main(Anthropic)
