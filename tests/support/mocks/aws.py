"""Amazon's side of a Bedrock call: checking a Signature Version 4, and framing an event stream."""
import base64
import hashlib
import hmac
import json
import re
import struct
import zlib
from urllib.parse import quote


def signed_scope(request, secret):
    """KEY_ID/DAY/REGION/SERVICE/aws4_request if that secret signed the request, or else None."""
    match = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=(.+?), ?SignedHeaders=(.+?), ?"
                         r"Signature=(\w+)", request.headers.get("authorization", ""))
    if not match:
        return None
    credential, names, signature = match.groups()
    needed = {"host", *(name.lower() for name in request.headers if re.match("(?i)x-amz-", name))}
    if not needed <= set(names.split(";")):
        return None
    path, _, query = request.path.partition("?")
    lines = [f"{name}:{' '.join(request.headers.get(name, '?').split())}\n"
             for name in names.split(";")]
    canonical = "\n".join([request.command, quote(path), query, "".join(lines), names,
                           hashlib.sha256(request.raw).hexdigest()])
    scope = credential.split("/", 1)[1]
    statement = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope,
                           hashlib.sha256(canonical.encode()).hexdigest()])
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), statement]:
        key = hmac.digest(key, part.encode(), "sha256")
    return credential if key.hex() == signature else None


def frame(headers, payload):
    head = b"".join(bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value))
                    + value.encode() for name, value in headers.items())
    body = json.dumps(payload).encode()
    data = struct.pack(">II", len(head) + len(body) + 16, len(head))
    data += struct.pack(">I", zlib.crc32(data)) + head + body
    return data + struct.pack(">I", zlib.crc32(data))


def event_frame(event):
    kind = {":content-type": "application/json"}
    if event["type"] == "error":
        return frame({**kind, ":exception-type": "throttlingException",
                      ":message-type": "exception"}, {"message": event["error"]["message"]})
    return frame({**kind, ":event-type": "chunk", ":message-type": "event"},
                 {"bytes": base64.b64encode(json.dumps(event).encode()).decode(), "p": "abc"})
