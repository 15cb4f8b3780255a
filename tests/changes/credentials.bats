#!/usr/bin/env bats
# Untracked files with a credential's name, which a run with an agent or a provider cannot read.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/defaults

SECRET=s3cr3t-made-up

secrets() {
    local path
    for path; do
        mkdir -p "$(dirname "$path")" && echo "$SECRET" >"$path"
    done
}

# listed [FLAGS...]: what `plan` says is hidden.
listed() {
    tallybox plan --agent "$LANE" --prompt x "$@" | jq -r --arg ws "$WS/" '.credentials | map(ltrimstr($ws)) | join(" ")'
}

@test "credentials are absent from an agent's run and its check, at any depth, and stay on the host" {
    repository .
    commit .gitignore $'.env*\nprivate'
    names='.aws/credentials .env .netrc infra/terraform.tfstate private/deep/id_ed25519 sub/.env.local sub/.npmrc tls/server.key'
    # shellcheck disable=SC2086
    secrets $names
    before=$(tree)
    same "$(listed)" "$names"
    search="! grep -rs $SECRET . && for name in $names; do test ! -e \$name || exit 1; done"
    run -0 does "$search || exit; git status --porcelain; echo new >a" --accept "$search"
    contains "$output" 'hid 8 untracked files'
    lacks "$output" failed
    same "$(patch_paths) $(left_out) $(moves)" 'a  '
    git checkout -q a
    same "$(tree)" "$before"
    run -1 grep -r "$SECRET" "$HOME/.local/state/tallybox/copies"
}

@test "a copy that an earlier plain command left does not give them away" {
    secrets .env
    staged 'test -s .env'
    run -0 does 'test ! -e .env'
    lacks "$output" failed
}

@test "in a direct run, a read-only workspace or a protected folder, they are empty" {
    secrets .env sub/.env
    for flags in '--stage off' '--policy read-only' '--protect sub'; do
        # shellcheck disable=SC2086
        run -0 does 'cat sub/.env; cat .env || true' $flags
        lacks "$output" "$SECRET"
        lacks "$output" failed
    done
    same "$(cat .env sub/.env)" "$SECRET"$'\n'"$SECRET"
}

@test "a plain command sees them, unless it has a provider" {
    secrets .env
    same "$(box -- cat .env)" "$SECRET"
    same "$(box --api openai --keyless --provider-url http://127.0.0.1:9 -- cat .env 2>/dev/null)" ''
}

@test "tracked keys, examples and what packages hold stay visible" {
    repository .
    commit tests/test.key fixture
    commit .gitignore $'/.env\n/target\nout/\ndata'
    secrets out/tracked
    git add -f out/tracked
    repository nested
    (cd nested && commit own.pem fixture)
    secrets .env.example .env/lib/python3/site-packages/grpc/roots.pem node_modules/p/test.key target/debug/a.key id_rsa.pub \
        build/.env out/.env data/.env nested/.env
    same "$(listed)" 'build/.env data/.env nested/.env out/.env'
    cd tests
    secrets .env
    same "$(listed)" tests/.env
}

@test "a link's bytes are hidden, unless git tracks them" {
    repository .
    secrets config/production
    ln -s config/production .env
    ln -s ../a sub/.env
    same "$(listed)" config/production
    run -0 does 'cat sub/.env; cat .env config/production || true'
    lacks "$output" "$SECRET"
}

@test "a grant shows the file that it names, and no other" {
    secrets .env sub/.env .aws/credentials
    same "$(listed --write sub --read .aws)" '.env sub/.env'
    run -0 does 'cat .env' --read .env
    contains "$output" "$SECRET"
    contains "$output" 'hid 2 untracked files'
    run -1 tallybox why --agent "$LANE" --prompt x .env
    contains "$output" "has a credential's name"
}

@test "another project that the contract grants has its credentials hidden too" {
    repository "$OUT/library"
    secrets "$OUT/library/.env"
    run -0 does "cat $OUT/library/a $OUT/library/.env" --read "$OUT/library"
    lacks "$output" "$SECRET"
    lacks "$output" failed
}

@test "a hidden file follows its directory's rename, and outlives its deletion" {
    repository .
    commit old/code x
    secrets sub/.env old/.env .kube/config
    does 'git mv sub server; rm -r old; mv .kube plain' --accept 'test ! -e server/.env'
    same "$(cat server/.env old/.env .kube/config | uniq -c | xargs)" "3 $SECRET"
    lacks "$(tallybox diff)" "$SECRET"
}

@test "a run may make its own .env, which neither replaces the host's nor shows it in the patch" {
    repository .
    secrets .env
    does 'echo mine >.env; echo new >a'
    same "$(<.env) $(patch_paths) $(left_out)" "$SECRET a .env:ignored"
    run -1 tallybox apply --ignored .
    contains "$output" 'would replace your own'
    tallybox apply --ignored . --exclude .env
    same "$(<.env)" "$SECRET"
    tallybox apply --ignored .env
    same "$(<.env)" mine
}

@test "they stay hidden in a folder that is too large to copy" {
    repository .
    commit .gitignore data
    too_large data/sets/large
    secrets data/sets/.env
    run -0 does 'test -e data/sets/large; test ! -e data/sets/.env; echo new >a' --accept 'test ! -e data/sets/.env'
    lacks "$output" failed
    same "$(field .stage.method) $(<data/sets/.env) $(left_out)" "overlay $SECRET "
}

@test "the external kind hides them from a staged run, and says that it cannot in a direct one" {
    secrets .env sub/.env
    echo plain >sub/a
    run -0 agent "{boundary: {kind: \"external\"}, agent: {prompt: \"\`cat .env $WS/.env $WS/sub/.env $WS/sub/a\`\"}}" --external-owner test
    lacks "$output" "$SECRET"
    contains "$output" $'\nplain'
    run -0 agent '{boundary: {kind: "external"}, stage: "off"}' --external-owner test
    contains "$output" 'cannot hide 2 untracked files'
}

@test "more than 10,000 are refused at once, with the way out" {
    mkdir keys
    (cd keys && seq -f %g.key 10001 | xargs touch)
    run does true
    refused invalid_contract 'hide their folder with --deny'
    same "$(listed --deny keys)" ''
}
