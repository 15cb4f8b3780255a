#!/usr/bin/env bats
# A deny or protect rule guards what its author meant, or says that it does not.
# shellcheck disable=SC2016,SC2154

load ../support/common

@test "a literal path that reads as a pattern is refused if it would match" {
    mkdir tests
    echo secret >.env.local && touch tests/test_a.py "$HOME/id_a"
    # shellcheck disable=SC2088
    for path in '.env*' "$WS/.env.{local,ci}" '**/test_?.py' '~/id_*'; do
        run box --deny "$path" -- cat .env.local
        refused invalid_contract --deny-glob
        lacks "$output" $'\nsecret'
    done
    run box_contract '{command: ["true"], boundary: {protect: ["test_*.py"]}}'
    refused invalid_contract "$WS/tests/test_a.py"
}

@test "a name with such characters stays literal if it exists, or would match nothing" {
    mkdir '[id]' && echo secret >'[id]/page' && touch i
    run -1 box --deny '[id]' --deny '*.pem' -- cat '[id]/page'
    lacks "$output" secret
    box --deny '[id]' -- cat i
}

@test "globs hide and protect what they match, at any depth" {
    mkdir -p app/tests
    echo secret | tee .env app/.env.ci .env.example >app/tests/test_a.py
    run -0 box --deny-glob '.env*' --deny-glob '!.env.example' --protect-glob 'test_*.py' -- sh -c '
        ! cat .env && ! cat app/.env.ci && cat .env.example && ! echo x >app/tests/test_a.py &&
        ! mv app/tests app/old && touch app/tests/test_new.py'
    same "$(<app/tests/test_a.py)" secret
}

@test "a glob selects the files that git would ignore for the same lines" {
    mkdir -p a/b/c b/a 'sp ace' doc/x.md
    touch {.,a,a/b,a/b/c,b,b/a,'sp ace',doc/x.md}/{one.txt,two.md,.hidden,'[x]','c '}
    git init -q --bare "$ROOT/git"
    for patterns in '*.txt' '/*.txt' 'a/*.md' 'b/' '/b' 'a/**' '**/b/*.txt' 'a/**/one.txt' '*.md/' \
        '**/c' 'c\ ' 'c  ' '[ot]??.*' '[!o]*.md' '\[x]' 'a/**/' '*/*/' '**' 'sp ace/.h*' \
        $'*.md\n!a/**/two.md' $'a\n!a/one.txt' $'*\n!*/\n!one.txt' $'!one.txt\n*.txt'; do
        contract '{command: ["true"], boundary: {protect: ($patterns | split("\n") | map({glob: .}))}}' \
            --arg patterns "$patterns"
        printf '%s\n' "$patterns" >"$ROOT/lines"
        same "$patterns: $(tallybox plan "$ROOT/contract.json" | jq -r '.matches.protect[]' |
            xargs -r -d '\n' -I @ find @ -type f | sed "s,^$WS/,," | sort)" \
            "$patterns: $(git --git-dir "$ROOT/git" --work-tree . ls-files -oi -X "$ROOT/lines" | sort)"
    done
}

@test "plan lists every absent deny and protect path" {
    touch here
    run -0 tallybox plan --deny here --deny gone --deny "$OUT/far" --protect missing -- true
    same "$(jq -c --arg root "$ROOT/" '.absent | map_values(map(ltrimstr($root) |
        select(test("^(ws/(here|gone|missing)|out/far)$"))))' <<<"$output")" \
        '{"deny":["ws/gone","out/far"],"protect":["ws/missing"]}'
}

@test "a glob that matches nothing gets a notice, and one that cannot match is refused" {
    run -0 box --deny-glob '*.pem' -- true
    contains "$output" 'the deny glob *.pem matches nothing'
    # shellcheck disable=SC2088
    for glob in '~/.ssh/*' '../*' './a' '# note' / '!'; do
        run box --deny-glob "$glob" -- true
        refused invalid_contract /boundary/deny/0/glob
    done
}

@test "a closed folder cannot keep a file from a glob" {
    mkdir closed && echo secret >closed/.env && chmod 0 closed
    run box --deny-glob .env -- sh -c 'chmod 700 closed; cat closed/.env'
    refused enforcement_unavailable "$WS/closed"
    box --deny-glob /.env -- true
}

@test "more than 10,000 matches are refused" {
    seq 10001 | xargs touch
    run box --deny-glob '[0-9]*' -- true
    refused invalid_contract 10,000
}

@test "a ceiling and the external kind refuse a glob that they cannot enforce" {
    echo '{"version": 1, "boundary": {"deny": [{"glob": "*.pem"}]}}' >"$ROOT/ceiling.json"
    run box --ceiling "$ROOT/ceiling.json" -- true
    refused invalid_contract 'a glob is matched in a workspace'
    run box_contract '{command: ["true"], boundary: {kind: "external", deny: [{glob: "x"}]}}' \
        --external-owner me
    refused enforcement_unavailable deny
}

@test "a new match does not revoke a run whose boundary file is widened, and a new glob does" {
    touch a.pem b.key
    echo '{"deny": [{"glob": "*.pem"}]}' >"$ROOT/boundary.json"
    start_box --boundary "$ROOT/boundary.json" -- sh -c "touch new.pem; $WAITER"
    eventually test -e ready
    tallybox expand "$ROOT/boundary.json" --revision 0 <<<'{"network": ["example.com"]}'
    touch go
    finishes 0

    rm ready go
    start_box --boundary "$ROOT/boundary.json" -- sh -c "$WAITER"
    eventually test -e ready
    echo '{"deny": [{"glob": "*.pem"}, {"glob": "*.key"}]}' >"$ROOT/new.json"
    mv "$ROOT/new.json" "$ROOT/boundary.json"
    finishes 124
    ended stopped boundary_revoked
}

@test "a directory that cannot be read to its end refuses the launch" {
    mkdir deep && touch deep/key.pem
    run env ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null -e trace=getdents64 \
        -e inject=getdents64:error=EIO tallybox run --receipt "$RECEIPT" --deny-glob '*.pem' -- true
    refused enforcement_unavailable "cannot look for a glob's matches in $WS: Input/output error"
}
