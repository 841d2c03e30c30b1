#!/bin/sh
# Holds a council with nothing but the `temporal` CLI, and prints its record.
#
#   TEMPORAL_ADDRESS=127.0.0.1:7233 sh temporal_cli.sh [ID]
set -eu
id=${1:-queue-$(date +%s)}

# A signal is ignored unless its gate is open, so ask first.
await_gate() {
    while :; do
        record=$(temporal workflow query --workflow-id "$id" --name status --output json | tr -d ' \n')
        case $record in
        *'"ended":"'*) echo "$id ended before the $1 gate." >&2 && exit 1 ;;
        *'"gate":{'*'"id":"'"$1"-[0-9]*) return ;;
        *'"status":"waiting"'*) echo "$id waits at another gate. Answer it with the signal reply." >&2 && exit 3 ;;
        esac
        sleep 1
    done
}

temporal workflow start --type Council --task-queue "${COUNCIL_TASK_QUEUE:-council}" --workflow-id "$id" \
    --id-reuse-policy AllowDuplicateFailedOnly \
    --input '{"format": "perspectives", "question": "Should the job queue move from Redis to Postgres?"}' >&2

await_gate plan
temporal workflow signal --workflow-id "$id" --name note --input '"We already run Postgres."' >&2
temporal workflow signal --workflow-id "$id" --name approve_plan >&2

await_gate log
temporal workflow signal --workflow-id "$id" --name reply --input '"save"' >&2

temporal workflow result --workflow-id "$id" --output json
