# Receipts made and changed with openssl and jq, so that no test trusts tallybox's own signer.
# shellcheck shell=bash disable=SC2034

SAMPLES=$TESTS/samples/0.1/receipts
PAYLOAD_TYPE=application/vnd.in-toto+json

statement_of() {
    jq -r .payload "$1" | base64 -d
}

# signed_bytes PAYLOAD_FILE: what DSSE signs.
signed_bytes() {
    printf 'DSSEv1 %d %s %d ' ${#PAYLOAD_TYPE} "$PAYLOAD_TYPE" "$(wc -c <"$1")"
    cat "$1"
}

# seal KEY: prints an envelope around the statement on stdin.
seal() {
    cat >"$ROOT/payload"
    signed_bytes "$ROOT/payload" >"$ROOT/message"
    openssl pkeyutl -sign -rawin -inkey "$1" -in "$ROOT/message" -out "$ROOT/signature"
    printf '{"payloadType":"%s","payload":"%s","signatures":[{"sig":"%s"}]}\n' "$PAYLOAD_TYPE" \
        "$(base64 -w0 "$ROOT/payload")" "$(base64 -w0 "$ROOT/signature")"
}

# openssl_accepts RECEIPT PUB
openssl_accepts() {
    statement_of "$1" >"$ROOT/payload"
    signed_bytes "$ROOT/payload" >"$ROOT/message"
    jq -r '.signatures[0].sig' "$1" | base64 -d >"$ROOT/signature"
    openssl pkeyutl -verify -rawin -pubin -inkey "$2" -in "$ROOT/message" -sigfile "$ROOT/signature"
}

# forge RECEIPT JQ_FILTER: prints it with the statement changed and the signature kept.
forge() {
    jq -c --arg payload "$(statement_of "$1" | jq -c "$2" | base64 -w0)" '.payload = $payload' "$1"
}

# own_the_sample_key: makes it the user's default key.
own_the_sample_key() {
    install -D -m 600 -t "$HOME/.config/tallybox" "$SAMPLES/key" "$SAMPLES/key.pub"
}

# use_checker NAME: puts a program from tools/fetch/checkers on PATH.
use_checker() {
    PATH=$PATH:$TALLYBOX_CACHE/checkers/bin
    command -v "$1" >/dev/null || [[ -n ${CI-} ]] || skip "$1 is not installed"
    # cosign needs no trust root to check with a key. Should it look for one, it looks here.
    export TUF_MIRROR=file://$ROOT/no-mirror
}
