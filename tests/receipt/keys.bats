#!/usr/bin/env bats
# keygen, the default key, and key files as people keep them.
# shellcheck disable=SC2154

load ../support/common
load ../support/receipts

@test "keygen writes a pair that openssl reads back byte for byte" {
    umask 0
    run -0 tallybox keygen key
    same "$output" ""
    same "$(stat -c %a key key.pub | xargs)" "600 644"
    openssl pkey -in key | cmp - key
    openssl pkey -in key -pubout | cmp - key.pub
    contains "$(openssl pkey -in key -text -noout)" ED25519
    same "$(echo *)" "key key.pub"
}

@test "keygen makes a new key each time" {
    tallybox keygen one
    tallybox keygen two
    run -1 cmp -s one two
}

@test "keygen replaces neither half, and follows no link" {
    echo precious >a
    echo precious >b.pub
    ln -s "$OUT/target" c
    for name in a b c; do
        run -1 tallybox keygen $name
        contains "$output" "already exists"
    done
    same "$(cat a b.pub | xargs)" "precious precious"
    same "$(echo *)" "a b.pub c"
    [ ! -e "$OUT/target" ]
}

@test "keygen names a folder that is absent or closed" {
    run -1 tallybox keygen absent/key
    contains "$output" "absent: No such file or directory"
    mkdir -m 500 closed
    run -1 tallybox keygen closed/key
    contains "$output" "Permission denied"
    run -1 tallybox keygen "$OUT/"
    same "$(find closed "$OUT" -mindepth 1)" ""
}

@test "of racing keygens one wins, and its halves match" {
    seq 16 | xargs -P 16 -I{} sh -c 'tallybox keygen key 2>/dev/null && echo won; true' >"$OUT/log"
    same "$(<"$OUT/log")" won
    openssl pkey -in key -pubout | cmp - key.pub
}

@test "the first run makes a private default key, and later runs keep it" {
    export XDG_CONFIG_HOME=$ROOT/config
    box -- true
    cd "$XDG_CONFIG_HOME"
    same "$(stat -c %a tallybox tallybox/key | xargs)" "700 600"
    cp tallybox/key.pub "$OUT/first.pub"
    box --workspace "$WS" -- true
    openssl_accepts "$RECEIPT" "$OUT/first.pub"
}

@test "a public key that outlives its secret is kept for the old receipts" {
    tallybox run --receipt "$OUT/old.json" -- true
    rm "$HOME/.config/tallybox/key"
    box -- true
    tallybox verify "$RECEIPT"
    run -2 tallybox verify "$OUT/old.json"
    tallybox verify --key "$HOME"/.config/tallybox/key.pub.old-* "$OUT/old.json"
}

@test "a key from openssl signs, from a file or a pipe" {
    openssl genpkey -algorithm ed25519 -out "$OUT/key"
    openssl pkey -in "$OUT/key" -pubout -out "$OUT/key.pub"
    box --key "$OUT/key" -- true
    tallybox verify --key "$OUT/key.pub" "$RECEIPT"
    rm "$RECEIPT"
    box --key <(cat "$OUT/key") -- true
    tallybox verify --key <(cat "$OUT/key.pub") "$RECEIPT"
}

@test "a key works as editors and secret stores save it" {
    for edit in 's/\n/\r\n/g' 's/^/\xef\xbb\xbf/' 's/\n$//' 's/\n/ /g' 's/\n/\\n/g' \
        's/\n/\n    /g' 's/^/The key for CI\n\n/' 's/\nM.\{20\}/&\n/'; do
        echo "with $edit"
        sed -z "$edit" "$SAMPLES/key" >"$OUT/key"
        sed -z "$edit" "$SAMPLES/key.pub" >"$OUT/key.pub"
        box --key "$OUT/key" -- true
        tallybox verify --key "$OUT/key.pub" "$RECEIPT" "$SAMPLES/receipt-command.json"
    done
}

@test "an unusable signing key is named with its fault, and the command never runs" {
    cd "$OUT"
    openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out ecdsa
    openssl genpkey -quiet -algorithm rsa -pkeyopt rsa_keygen_bits:1024 -out rsa
    openssl pkey -in "$SAMPLES/key" -aes128 -passout pass:secret -out encrypted
    iconv -t UTF-16 "$SAMPLES/key" >wide
    head -n 2 "$SAMPLES/key" >short
    cp "$SAMPLES/key.pub" public
    touch empty
    cd "$WS"
    for fault in "ecdsa:an ECDSA key" "rsa:an RSA key" "encrypted:is encrypted" "wide:UTF-16" \
        "short:cut short" "public:is a public key" "empty:is empty" "absent:No such file"; do
        run -125 box --key "$OUT/${fault%%:*}" -- touch ran
        contains "$output" "$OUT/${fault%%:*}"
        contains "$output" "${fault#*:}"
    done
    [ ! -e ran ]
}

@test "a secret pasted in place of its path is not repeated" {
    secret=$(sed -n 2p "$SAMPLES/key")
    run -125 box --key "$(<"$SAMPLES/key")" -- true
    contains "$output" "given as text"
    lacks "$output" "$secret"
    [ ! -e "$RECEIPT" ] || lacks "$(statement_of "$RECEIPT")" "$secret"
}

@test "a damaged default key is refused, and never replaced" {
    own_the_sample_key
    truncate -s 60 "$HOME/.config/tallybox/key"
    run -125 box -- touch ran
    contains "$output" "cut short"
    same "$(stat -c %s "$HOME/.config/tallybox/key")" 60
    cmp "$SAMPLES/key.pub" "$HOME/.config/tallybox/key.pub"
    [ ! -e ran ]
}
