#!/usr/bin/env bats
# shellcheck disable=SC2016
# bats file_tags=long

load ../support/common
load ../support/agents

@test "each CLI qualifies and works when tallybox is started as root" {
    for lane in "${METERED_LANES[@]}"; do
        use_lane "$lane"
        turns '[{run: "id -u >uid"}, {text: "Done."}]'
        run -0 agent
        same "$(<uid)" 0
        usage_is_as_served
    done
}
