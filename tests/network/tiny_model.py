"""Writes a model for llama.cpp, of under 100 KiB, that answers every prompt with "a".

usage: tiny_model.py FILE.gguf
"""
import struct
import sys

WIDTH, ALIGNMENT = 32, 32
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "a", "\u2581"]
TOKEN_KINDS = [2, 3, 3] + [6] * 256 + [1, 1]
SETTINGS = {
    "general.architecture": (STRING, "llama"),
    "llama.context_length": (UINT32, 65536),
    "llama.embedding_length": (UINT32, WIDTH),
    "llama.feed_forward_length": (UINT32, WIDTH),
    "llama.block_count": (UINT32, 1),
    "llama.attention.head_count": (UINT32, 1),
    "llama.attention.layer_norm_rms_epsilon": (FLOAT32, 1e-5),
    "tokenizer.ggml.model": (STRING, "llama"),
    "tokenizer.ggml.tokens": (STRING, TOKENS),
    "tokenizer.ggml.token_type": (INT32, TOKEN_KINDS),
    "tokenizer.ggml.scores": (FLOAT32, [0.0] * len(TOKENS)),
}


def encode(kind, value):
    if kind == STRING:
        return struct.pack("<Q", len(value.encode())) + value.encode()
    return struct.pack({UINT32: "<I", INT32: "<i", FLOAT32: "<f"}[kind], value)


def setting(name, kind, value):
    if not isinstance(value, list):
        return encode(STRING, name) + encode(UINT32, kind) + encode(kind, value)
    return (encode(STRING, name) + struct.pack("<IIQ", ARRAY, kind, len(value))
            + b"".join(encode(kind, item) for item in value))


def tensors():
    """A name, and the one value of each of its rows. The only layer adds nothing."""
    yield "token_embd", [-1.0 if token == "a" else 1.0 for token in TOKENS]
    yield "output", [{"a": 1.0, "</s>": -1.0}.get(token, 0.0) for token in TOKENS]
    for name in "output_norm", "blk.0.attn_norm", "blk.0.ffn_norm":
        yield name, [1.0]
    for name in "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split():
        yield f"blk.0.{name}", [0.0] * WIDTH


head = b"GGUF" + struct.pack("<IQQ", 3, len(list(tensors())), len(SETTINGS))
head += b"".join(setting(name, *value) for name, value in SETTINGS.items())
data = b""
for name, rows in tensors():
    head += encode(STRING, f"{name}.weight")
    head += struct.pack("<IQQIQ", 2, WIDTH, len(rows), 0, len(data))
    data += b"".join(encode(FLOAT32, value) * WIDTH for value in rows)
with open(sys.argv[1], "wb") as file:
    file.write(head + bytes(-len(head) % ALIGNMENT) + data)
