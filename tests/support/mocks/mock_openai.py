#!/usr/bin/env python3
"""Scripted OpenAI Responses and Chat Completions. scripted.py has the usage and common turn keys.

SCRIPT is a list of turns; the last repeats. A turn may have:
  text, reasoning             the assistant's message and its reasoning summary
  calls: [{name, args | input, namespace?}]   function calls, or custom tool calls
  usage: [input, cached, output, reasoning, cache_write?], or null to leave it out
  error                       with `status`: the whole error object
  cut: true                   close the stream before the final event
  failed: {code, message}     end with response.failed
  tier                        the service_tier that the reply claims
  incomplete: reason          end with response.incomplete
As at OpenAI, a streamed chat completion has usage only if the request asks for it.
Codex's requests for a session's title take no turn.
"""
import json

import scripted

PAUSE = object()


def usage_of(turn, n):
    usage = turn.get("usage", [1000 * n + 1, 100 * n + 2, 50 * n + 3, 10 * n + 4])
    return usage and (usage + [0])[:5]


def tokens_of(usage):
    return usage and scripted.tokens(usage[0] - usage[1] - usage[4], usage[1], usage[4], usage[2])


def wire_usage(usage, taken, made):
    return usage and {
        f"{taken}_tokens": usage[0], f"{made}_tokens": usage[2],
        "total_tokens": usage[0] + usage[2],
        f"{taken}_tokens_details": {"cached_tokens": usage[1], "cache_write_tokens": usage[4]},
        f"{made}_tokens_details": {"reasoning_tokens": usage[3]}}


def output_items(turn, n):
    if "reasoning" in turn:
        yield {"type": "reasoning", "id": f"rs_{n}", "encrypted_content": "bW9jaw==",
               "summary": [{"type": "summary_text", "text": turn["reasoning"]}]}
    if "text" in turn:
        yield {"type": "message", "id": f"msg_{n}", "role": "assistant", "status": "completed",
               "content": [{"type": "output_text", "text": turn["text"], "annotations": []}]}
    for i, call in enumerate(turn.get("calls", [])):
        item = {"call_id": f"call_{n}_{i}", "name": call["name"], "status": "completed"}
        if "namespace" in call:
            item["namespace"] = call["namespace"]
        if "input" in call:
            yield dict(item, type="custom_tool_call", id=f"ctc_{n}_{i}", input=call["input"])
        else:
            yield dict(item, type="function_call", id=f"fc_{n}_{i}",
                       arguments=json.dumps(call["args"]))


def response(turn, n, model, usage):
    whole = {"id": f"resp_{n}", "object": "response", "model": model, "created_at": 1,
             "status": "completed", "output": list(output_items(turn, n)),
             "usage": wire_usage(usage, "input", "output")}
    if "failed" in turn:
        whole.update(status="failed", error=turn["failed"])
    if "incomplete" in turn:
        whole.update(status="incomplete", incomplete_details={"reason": turn["incomplete"]})
    return whole


def response_events(whole):
    head = {key: whole[key] for key in ("id", "object", "model", "created_at")}
    yield {"type": "response.created", "response": dict(head, status="in_progress", output=[])}
    for i, item in enumerate(whole["output"]):
        empty = {key: type(value)() if key in ("content", "summary", "arguments", "input")
                 else value for key, value in item.items()}
        at = {"output_index": i, "item_id": item["id"]}
        yield {"type": "response.output_item.added", "output_index": i, "item": empty}
        if item["type"] == "message":
            yield dict(at, type="response.output_text.delta", content_index=0,
                       delta=item["content"][0]["text"])
        elif item["type"] == "function_call":
            yield dict(at, type="response.function_call_arguments.delta", delta=item["arguments"])
        yield {"type": "response.output_item.done", "output_index": i, "item": item}
    yield PAUSE
    yield {"type": "response." + whole["status"], "response": whole}


def completion(turn, n, model, usage):
    calls = [{"index": i, "id": f"call_{n}_{i}", "type": "function",
              "function": {"name": call["name"], "arguments": json.dumps(call["args"])}}
             for i, call in enumerate(turn.get("calls", []))]
    finish = "length" if "incomplete" in turn else "tool_calls" if calls else "stop"
    message = {"role": "assistant", "content": turn.get("text", ""), "tool_calls": calls}
    return {"id": f"chatcmpl_{n}", "object": "chat.completion", "model": model, "created": 1,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": wire_usage(usage, "prompt", "completion")}


def completion_events(whole):
    head = dict(whole, object="chat.completion.chunk", usage=None)
    choice = whole["choices"][0]

    def chunk(delta, finish=None):
        return dict(head, choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    yield chunk({"role": "assistant", "content": choice["message"]["content"]})
    for call in choice["message"]["tool_calls"]:
        yield chunk({"tool_calls": [call]})
    yield PAUSE
    yield chunk({}, choice["finish_reason"])
    if whole["usage"]:
        yield dict(head, choices=[], usage=whole["usage"])
    yield "[DONE]"


class OpenAI(scripted.Provider):
    def error_body(self, status, turn):
        return {"error": turn.get("error", {"message": turn.get("message", "scripted error")})}

    def answer(self):
        chat = self.route.endswith("/chat/completions")
        if self.headers.get("upgrade"):
            return self.refuse(426, {"message": "no WebSocket here"})
        if self.command == "POST" and self.route.endswith("/alpha/search"):
            self.record(200)
            query = self.body["commands"]["search_query"][0]["q"]
            return self.send_json(200, {"output": f"Found {query}"}, {})
        if self.command != "POST" or not (chat or self.route.endswith("/responses")):
            return self.refuse(404, {"message": "not found"})
        if b"single-line task title" in self.raw:
            n, turn = self.take([{"text": '{"title": "A task"}'}], "titles")
        else:
            n, turn = self.take(self.server.script["turns"])
        if self.answered_plainly(turn):
            return

        usage, streamed = usage_of(turn, n), self.body.get("stream")
        if chat and streamed and not (self.body.get("stream_options") or {}).get("include_usage"):
            usage = None
        model = turn.get("model", self.body.get("model"))
        whole = (completion if chat else response)(turn, n, model, usage)
        if "tier" in turn:
            whole["service_tier"] = turn["tier"]
        self.record(200, None if turn.get("cut") else tokens_of(usage), cut=turn.get("cut"),
                    billed=tokens_of(usage))
        if streamed:
            self.stream(turn, (completion_events if chat else response_events)(whole), chat)
        elif turn.get("cut"):
            self.close_connection = True
        else:
            self.send_json(200, whole, turn)

    def stream(self, turn, events, chat):
        self.begin_stream(turn)
        for event in events:
            if event is not PAUSE:
                name = "" if chat else f"event: {event['type']}\n"
                data = event if isinstance(event, str) else json.dumps(event)
                self.chunk(f"{name}data: {data}\n\n")
            elif turn.get("cut"):
                self.close_connection = True
                return
            else:
                self.pause(turn)
        self.chunk("")


if __name__ == "__main__":
    scripted.main(OpenAI)
