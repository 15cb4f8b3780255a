#!/usr/bin/env bats
# The network, with tallybox started as root.
# shellcheck disable=SC2154

load ../support/common
load ../support/mocks
load ../support/network

@test "root's command connects directly, and cannot read a service's key from the first process" {
    PATH=$PATH:/usr/sbin:/sbin ip address add 192.0.2.7 dev lo
    origin_start --address 192.0.2.7
    local site=192.0.2.7:$ORIGIN_PORT
    TOKEN=made-up-token run -0 box --allow "$site" --service "site=http://$site,key_env=TOKEN" -- \
        sh -c "curl -fsS --noproxy '*' http://$site/ \$SITE_URL && ! cat /proc/1/environ"
    same "$(origin_requests 'map(.headers.authorization)')" '[null,"Bearer made-up-token"]'
    lacks "$output" made-up-token
}
