#!/usr/bin/env bats
# Only root can give a file to another user.

load ../support/common
load ../support/task

@test "another user's tallybox.json needs trust, however harmless it is" {
    pretend_cli
    settings '{id: "theirs"}'
    chown 4242 tallybox.json
    untrusted "belongs to another user, whose id is 4242"
    run -125 task --save
    tallybox trust
    same "$(shown .id x)" '"theirs"'
}
