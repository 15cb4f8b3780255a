#!/usr/bin/env python3
"""A scripted Gemini API. scripted.py has the usage and the common keys of a turn.

SCRIPT is a list of turns, or {"turns": [...], "side": [...]}. :streamGenerateContent takes the next
of "turns" and :generateContent the next of "side"; when none is left, the reply is a 400.
A turn may have:
  text, thought   strings to stream             calls    [{"name": ..., "args": {...}}]
  usage           usageMetadata (null: none)    finish   finishReason (STOP)
  cut             "reset" or "eof": stop before the final chunk
"""
import json
import re

import scripted

STATUS = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED",
          404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE"}


def default_usage(n):
    """Distinct numbers for each field, so that a wrong sum shows."""
    return {"promptTokenCount": 1000 * n, "cachedContentTokenCount": 400 * (n - 1),
            "candidatesTokenCount": 50, "thoughtsTokenCount": 7, "toolUsePromptTokenCount": 3,
            "totalTokenCount": 1000 * n + 60}


def tokens_of(usage):
    if not usage:
        return None
    prompt, tool, cached, answer, thoughts = (usage.get(name + "TokenCount", 0) for name in (
        "prompt", "toolUsePrompt", "cachedContent", "candidates", "thoughts"))
    return scripted.tokens(prompt + tool - cached, cached, 0, answer + thoughts)


class Gemini(scripted.Provider):
    def error_body(self, status, turn):
        return {"error": {"code": status, "message": turn.get("message", "scripted error"),
                          "status": STATUS.get(status, "UNKNOWN")}}

    def answer(self):
        match = re.search(r"/(?:models|tunedModels)/([^:]+):(\w+)$", self.route)
        model, verb = match.groups() if match else (None, None)
        if verb == "countTokens":
            self.record(200)
            return self.send_json(200, {"totalTokens": len(self.raw) // 4}, {})
        queue = {"streamGenerateContent": "turns", "generateContent": "side"}.get(verb)
        if not queue:
            return self.refuse(404, {"message": "not found"})
        n, turn = self.take(self.server.script.get(queue, []), queue, last_repeats=False)
        if turn is None:
            return self.refuse(400, {"message": "nothing is scripted for this request"})
        if not self.answered_plainly(turn):
            self.reply(turn, n, turn.get("model", model), queue == "turns")

    def reply(self, turn, n, model, streamed):
        def response(parts, usage, finish=None):
            candidate = {"content": {"role": "model", "parts": parts}, "index": 0,
                         **({"finishReason": finish} if finish else {})}
            return {"candidates": [candidate], "modelVersion": model, "responseId": f"mock-{n}",
                    **({"usageMetadata": usage} if usage else {})}

        text = turn.get("text", "")
        pieces = [text[:len(text) // 2], text[len(text) // 2:]] if streamed else [text]
        parts = [{"text": turn["thought"], "thought": True}] if "thought" in turn else []
        parts += [{"text": piece} for piece in pieces if piece]
        calls = [{"functionCall": call, "thoughtSignature": "bW9jaw=="}
                 for call in turn.get("calls", [])]
        usage, finish = turn.get("usage", default_usage(n)), turn.get("finish", "STOP")
        if not streamed:
            self.record(200, tokens_of(usage))
            return self.send_json(200, response(parts + calls, usage, finish), turn)

        early = usage and dict.fromkeys(("promptTokenCount", "totalTokenCount"),
                                        usage["promptTokenCount"])
        served = (early if parts else None) if "cut" in turn else usage
        self.record(200, tokens_of(served), cut=turn.get("cut"), billed=tokens_of(usage))
        self.begin_stream(turn)
        for part in parts:
            self.event(response([part], early))
        self.pause(turn)
        if turn.get("cut") == "reset":
            self.close_connection = True
            return
        if "cut" not in turn:
            self.event(response(calls or [{"text": ""}], usage, finish))
        self.chunk("")

    def event(self, value):
        self.chunk(f"data: {json.dumps(value)}\r\n\r\n")


if __name__ == "__main__":
    scripted.main(Gemini)
