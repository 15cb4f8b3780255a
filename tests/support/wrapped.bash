# A vendor's SDK, or another client, over what `tallybox wrap` writes. Load it after common.bash.
# shellcheck shell=bash disable=SC2034,SC2154

load "$TESTS/support/agents"

NODE_22=$AGENTS/pi/node/bin/node

# wrap [FLAGS...]: writes $WRAPPER for the lane. Its runs leave their receipts in $RECEIPTS.
wrap() {
    WRAPPER=$ROOT/$LANE-boxed RECEIPTS=$ROOT/receipts
    tallybox wrap "$WRAPPER" --agent "$LANE" --receipt-dir "$RECEIPTS" "$@"
}

# client NAME [ARGS...]: runs tests/agent/clients/NAME.mjs, which finds its packages in $CLIENTS.
client() {
    WRAPPER=$WRAPPER MOCK_URL=$MOCK_URL MODEL=$MODEL CLIENTS=$AGENTS/clients \
        "$NODE_22" "$TESTS/agent/clients/$1.mjs" "${@:2}"
}

has_receipts() {
    (($(find "$RECEIPTS" -name '*.json' -size +0 | wc -l) >= $1))
}

# nth_receipt N: waits for that run's receipt, counting from 1, and sets $RECEIPT. A client may
# exit before its run is signed.
nth_receipt() {
    eventually has_receipts "$1"
    RECEIPT=$(find "$RECEIPTS" -name '*.json' | sort | sed -n "$1p")
}
