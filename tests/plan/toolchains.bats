#!/usr/bin/env bats
# Real projects build and pass their tests inside, with at most one --include.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# bats file_tags=long

load ../support/common
load ../support/toolchains

project() {
    cp -R "$TESTS/support/projects/$1/." .
}

quiet_success() {
    ended succeeded null
    same "$(field .network)" '[]'
}

@test "C: make builds and tests a project with no include" {
    project c
    run -0 box -- make -j2 test
    contains "$output" 'sums agree'
    quiet_success
}

@test "Node from nvm: npm installs a local package and runs the tests" {
    use_home '.nvm/versions/node/*/bin'
    project node
    run -125 box -- "$(command -v npm)" test
    ended refused boundary_required
    run -0 box --include node -- npm install
    quiet_success
    run -0 box --include node -- npm test
    contains "$output" '# pass 2'
    contains "$output" "runs on $HOME/.nvm/"
    quiet_success
}

@test "Python from pyenv: a virtualenv is made, and then runs the tests" {
    use_home .pyenv/shims
    project python
    box --include python -- python -m venv .venv
    contains "$(readlink -f .venv/bin/python)" "$HOME/.pyenv/versions/"
    run -0 box --include python -- .venv/bin/pip list
    quiet_success
    run -0 box --include python -- .venv/bin/python -m unittest
    contains "$output" 'Ran 4 tests'
}

@test "the system's Python has threads, processes, temporary files and loopback with no include" {
    project python
    run -0 box -- python3 -m unittest
    contains "$output" 'Ran 4 tests'
}

@test "Rust from rustup: cargo builds and runs unit and documentation tests" {
    use_home .cargo/bin
    project rust
    run -0 box --include rust -- cargo test
    same "$(grep -c 'test result: ok. 1 passed' <<<"$output")" 2
    quiet_success
}

@test "Go from its SDK folder: go builds in a repository, and runs the tests" {
    use_home 'sdk/*/bin'
    project go
    git init -q
    run -0 box --include go -- sh -ec 'go test; go build; ./sum; go version -m sum'
    contains "$output" PASS
    contains "$output" vcs=git
    quiet_success
}

@test "Ruby finds a gem that is installed under the home" {
    mkdir lib
    echo 'ANSWER = 42' >lib/answer.rb
    echo 'Gem::Specification.new("answer", "1") { |gem|
        gem.summary = gem.author = "test"; gem.files = ["lib/answer.rb"] }' >answer.gemspec
    gem build answer.gemspec
    gem install --local --user-install --no-document answer-1.gem
    run ! box -- ruby -r answer -e 'p ANSWER'
    same "$(box --include ruby -- ruby -r answer -e 'p ANSWER')" 42
    quiet_success
}

@test "toolchains are found in an external boundary too, where HOME is elsewhere" {
    use_home .cargo/bin
    run -0 box_contract '{boundary: {kind: "external", include: ["rust"]},
        command: ["cargo", "--version"]}' --external-owner tests
    contains "$output" 'cargo 1.'
}

@test "another user's id is refused as it is outside, and one's own is taken" {
    script='import os
for call in (lambda: os.chown(".", 0, -1), lambda: os.chown(".", -1, 0), lambda: os.setgid(0),
             lambda: os.setresuid(-1, -1, 0), lambda: os.chown(".", os.getuid(), os.getgid(), dir_fd=0),
             lambda: os.chown(".", os.getuid(), -1), lambda: os.setregid(os.getgid(), -1)):
    try: print(call())
    except OSError as error: print(error.errno)'
    same "$(box -- python3 -Sc "$script" </dev/null | xargs)" "$(python3 -Sc "$script" </dev/null | xargs)"
}

@test "mktemp makes files and folders, which the host never sees" {
    run -0 box -- sh -ec 'echo x >"$(mktemp)"; mktemp -d'
    [[ $output == /tmp/* && ! -e $output ]]
}

ALL=(--include node --include python --include rust --include go --include java --include ruby)

plant() {
    local path
    for path in "${@:2}"; do
        mkdir -p "$(dirname "$HOME/$path")"
        echo "$1" >"$HOME/$path"
    done
}

@test "no policy shows a credential file, and only caches shows the host's caches" {
    plant tool .nvm/nvm.sh .pyenv/version .cargo/bin/cargo .rustup/settings.toml go/bin/tool \
        .local/bin/tool .local/share/uv/python/tool miniconda3/bin/python .yarn/bin/yarn
    plant SECRET .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .npm-global/etc/npmrc \
        .npm/_logs/log .pypirc .netrc .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml \
        .config/pypoetry/auth.toml .local/share/uv/credentials/credentials.toml .condarc \
        .local/share/keyrings/login miniconda3/.condarc .cargo/credentials \
        .cargo/credentials.toml .cargo/config.toml .m2/settings.xml .m2/settings-security.xml \
        .gradle/gradle.properties .gradle/init.gradle .gem/credentials .local/share/gem/credentials \
        .bundle/config .config/go/env .git-credentials .ssh/id_ed25519 .cache/huggingface/token
    plant cache .cache/pip/entry .cargo/registry/entry .cargo/git/db/config go/pkg/mod/entry
    run -0 box "${ALL[@]}" -- find "$HOME" -type f -exec cat {} +
    same "$(sort <<<"$output" | uniq -c | xargs)" '9 tool'
    run -0 box "${ALL[@]}" --include caches -- find "$HOME" -type f -exec cat {} +
    same "$(sort <<<"$output" | uniq -c | xargs)" '4 cache 9 tool'
}

@test "a credential in a toolchain's own settings is hidden, and settings without one are shown" {
    export HOME=$ROOT/'[home]' && mkdir "$HOME"
    plant '//registry.example.com/:_authToken=hunter2' .nvm/versions/node/v22/etc/npmrc \
        .local/share/fnm/node-versions/v22/installation/etc/npmrc .nodenv/versions/22/etc/npmrc \
        .asdf/installs/nodejs/22/etc/npmrc .local/share/mise/installs/node/22/etc/npmrc \
        .volta/tools/image/node/22/etc/npmrc
    plant 'index-url = https://me:hunter2@example.com/simple' .pyenv/versions/3.12/pip.conf \
        .virtualenvs/app/pip.conf miniconda3/envs/app/.condarc sdk/go1.26/go.env
    plant ':sources: [https://example.com/hunter2hunter2hunter2/]' .rbenv/versions/3.3/etc/gemrc
    plant 'repoPassword=hunter2' .sdkman/candidates/gradle/8/{gradle.properties,init.d/repo.gradle}
    plant '<settings><!-- <password>hunter2</password> --></settings>' .sdkman/candidates/maven/3/conf/settings.xml
    plant 'registry=https://mirror.example.com/' .nvm/versions/node/v20/etc/npmrc
    run -0 box "${ALL[@]}" -- find "$HOME" -type f -exec cat {} +
    same "$(sort <<<"$output" | xargs)" '<settings/> registry=https://mirror.example.com/'

    npmrc=$HOME/.nvm/versions/node/v22/etc/npmrc
    run -1 box --include node -- grep hunter2 "$npmrc"
    contains "$output" "to show it, add --read '$npmrc'"
    box --include node --read "$npmrc" -- grep hunter2 "$npmrc"
    run -2 box_contract '{command: ["grep", "-r", "hunter2", env.HOME + "/.nvm"],
        boundary: {kind: "external", include: ["node"]}}' --external-owner test
    lacks "$output" hunter2
}

@test "npm and Maven work with their global settings hidden, and Maven's own are not hidden" {
    use_home '.nvm/versions/node/*/bin'
    real=$(dirname "$(dirname "$(command -v node)")") HOME=$ROOT/home
    prefix=$HOME/.nvm/versions/node/v22 maven=$HOME/.sdkman/candidates/maven/current
    plant 'init-author-name=hunter2' .nvm/versions/node/v22/etc/npmrc
    npm=(env "PREFIX=$prefix" npm config get init-author-name)
    same "$("${npm[@]}")" hunter2
    run -0 --separate-stderr box --include node --read "$real" -- "${npm[@]}"
    same "$output" ""

    mkdir -p "$maven" && cp -RL /usr/share/maven/. "$maven"
    box --include java -- grep -q repopwd "$maven/conf/settings.xml"
    sed -i 's|<servers>|&<server><id>a</id><password>hunter2</password></server>|' "$maven/conf/settings.xml"
    echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId>
        <version>1</version></project>' >pom.xml
    box --include java -- sh -c "! grep hunter2 $maven/conf/settings.xml && $maven/bin/mvn -o -Dmaven.repo.local=/tmp/m2 validate"
}

@test "toolchains are read-only, and the caches beside them are writable and private" {
    plant tool .nvm/nvm.sh .pyenv/version .cargo/bin/cargo .rustup/settings.toml go/bin/tool
    box "${ALL[@]}" -- sh -ec 'cd
        for tool in .nvm .pyenv .cargo/bin .rustup go/bin; do
            if touch $tool/new 2>/dev/null; then exit 9; fi
        done
        for cache in .npm .cache/pip .cargo/registry go/pkg/mod .cache/go-build; do
            mkdir -p $cache; touch $cache/new
        done'
    same "$(find "$HOME" -name new)" ''
}

@test "the policies allow no host and no write, and work where nothing is installed" {
    box "${ALL[@]}" -- true
    same "$(field '[.boundary.grants[] | select(.access == "write") | .path]')" "[\"$WS\"]"
    run -123 box "${ALL[@]}" -- sh -c 'curl -s http://packages.example.com/; true'
    ended rejected boundary_required
}
