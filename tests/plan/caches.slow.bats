#!/usr/bin/env bats
# Real package managers fill the host's cache from a registry of the test's own. With that registry
# gone, they then build inside from the cache alone.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../support/common

TOOLCHAINS=$TALLYBOX_CACHE/toolchains/home
REGISTRY=http://127.0.0.1:8123

# Serves $OUT, and lets clients cache it.
start_registry() {
    start python3 -c 'import http.server, os, sys
class Handler(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=86400")
        super().end_headers()
os.chdir(sys.argv[1])
http.server.HTTPServer(("127.0.0.1", 8123), Handler).serve_forever()' "$OUT" 2>/dev/null
    eventually curl -s -o /dev/null "$REGISTRY"
}

stop_registry() {
    kill "$PID"
    finish
}

home_digest() {
    tar --create --exclude tallybox --sort name --directory "$HOME" "$@" | sha256sum
}

# builds_from FOLDER FLAG... -- COMMAND...: only with `caches`, and that folder stays as it was.
builds_from() {
    local before
    before=$(home_digest "$1")
    run ! box --read "$TOOLCHAINS" "${@:2}"
    run -0 box --include caches --read "$TOOLCHAINS" "${@:2}"
    same "$(home_digest "$1")" "$before"
}

@test "npm installs offline" {
    PATH=$(compgen -G "$TOOLCHAINS/.nvm/versions/node/*/bin"):$PATH
    tar --create --gzip --file "$OUT/double.tgz" --directory "$TESTS/support/projects/node" double
    start_registry
    npm install --no-audit --no-update-notifier "$REGISTRY/double.tgz"
    stop_registry
    rm -r node_modules
    builds_from .npm --include node -- npm ci --offline
    same "$(box --read "$TOOLCHAINS" -- node -p 'require("double").double(21)')" 42
}

@test "pip installs offline" {
    PATH=$(compgen -G "$TOOLCHAINS/.pyenv/versions/*/bin"):$PATH
    mkdir answer-1.dist-info
    echo 'VALUE = 42' >answer.py
    printf 'Metadata-Version: 2.1\nName: answer\nVersion: 1\n' >answer-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >answer-1.dist-info/WHEEL
    touch answer-1.dist-info/RECORD
    python -m zipfile -c "$OUT/answer-1-py3-none-any.whl" answer*
    install=(python -m pip install --no-index --retries 0 --trusted-host 127.0.0.1
        "$REGISTRY/answer-1-py3-none-any.whl" --target)
    start_registry
    "${install[@]}" outside
    stop_registry
    builds_from .cache/pip --include python -- "${install[@]}" inside
    cmp answer.py inside/answer.py
}

@test "Cargo builds offline" {
    PATH=$TOOLCHAINS/.rustup/toolchains/stable/bin:$PATH
    mkdir -p "$ROOT/answer-1.0.0/src" "$OUT/an/sw" .cargo src
    printf '[package]\nname = "answer"\nversion = "1.0.0"\n' >"$ROOT/answer-1.0.0/Cargo.toml"
    echo 'pub const VALUE: u8 = 42;' >"$ROOT/answer-1.0.0/src/lib.rs"
    tar --create --gzip --file "$OUT/answer.crate" --directory "$ROOT" answer-1.0.0
    jq -n --arg dl "$REGISTRY/{crate}.crate" '{$dl}' >"$OUT/config.json"
    jq -nc --arg cksum "$(sha256sum <"$OUT/answer.crate" | cut -c -64)" \
        '{name: "answer", vers: "1.0.0", deps: [], features: {}, $cksum}' >"$OUT/an/sw/answer"
    printf '[registries.own]\nindex = "sparse+%s/"\n' "$REGISTRY" >.cargo/config.toml
    printf '[package]\nname = "ask"\n[dependencies]\nanswer = {version = "1", registry = "own"}\n' >Cargo.toml
    echo 'extern crate answer; fn main() { println!("got {}", answer::VALUE) }' >src/main.rs
    start_registry
    cargo fetch
    stop_registry
    builds_from .cargo --include rust -- cargo run --offline
    contains "$output" 'got 42'
}

@test "Go builds offline" {
    PATH=$(compgen -G "$TOOLCHAINS/sdk/*/bin"):$PATH
    module=example.com/answer versions=$OUT/example.com/answer/@v
    mkdir -p "$ROOT/example.com/answer@v1.0.0" "$versions"
    echo "module $module" | tee "$versions/v1.0.0.mod" >"$ROOT/$module@v1.0.0/go.mod"
    echo 'package answer; const Value = 42' >"$ROOT/$module@v1.0.0/answer.go"
    echo '{"Version": "v1.0.0"}' >"$versions/v1.0.0.info"
    (cd "$ROOT" && jar --create --no-manifest --file "$versions/v1.0.0.zip" "$module"@v1.0.0/*)
    echo "package main; import \"$module\"; func main() { println(\"got\", answer.Value) }" >main.go
    go mod init ask
    GOPROXY=file://$OUT GOSUMDB=off go get "$module@v1.0.0"
    builds_from go --include go --env GOPROXY=off -- go run .
    contains "$output" 'got 42'
}

java_project() {
    mkdir -p src/main/java
    echo 'class Answer {}' >src/main/java/Answer.java
}

# plugin NAME: the version that Debian has.
plugin() {
    local folder
    folder=$(compgen -G "/usr/share/maven-repo/org/apache/maven/plugins/maven-$1-plugin/[0-9]*.[0-9]*" | head -n 1)
    echo "<plugin><artifactId>maven-$1-plugin</artifactId><version>${folder##*/}</version></plugin>"
}

@test "Maven builds offline" {
    java_project
    cat >pom.xml <<END
<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.release>11</maven.compiler.release></properties>
<build><plugins>$(plugin compiler)$(plugin resources)</plugins></build></project>
END
    echo '<settings><mirrors><mirror><id>central</id><mirrorOf>*</mirrorOf>
        <url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>' >"$OUT/settings.xml"
    # Java takes the home from /etc/passwd, where the test's is not.
    export MAVEN_OPTS="-Duser.home=$HOME -XX:TieredStopAtLevel=1"
    mvn --batch-mode --quiet --settings "$OUT/settings.xml" compile
    rm -r target
    builds_from .m2 --include java --env MAVEN_OPTS -- mvn --batch-mode --offline compile
    [ -e target/classes/Answer.class ]
}

@test "Gradle builds with the java policy" {
    java_project
    echo 'apply plugin: "java"' >build.gradle
    run -0 box --include java -- gradle --offline --no-daemon classes
    [ -e build/classes/java/main/Answer.class ]
}
