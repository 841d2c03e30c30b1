#!/bin/sh
# Makes the namespace, which keeps an ended council for 90 days. One that is there already is left as it is.
set -eu
namespace=${TEMPORAL_NAMESPACE:-default}

# The server's port opens some seconds before it answers.
for _ in $(seq 60); do
    if temporal operator namespace describe --namespace "$namespace" >/dev/null 2>&1 ||
        temporal operator namespace create --namespace "$namespace" --retention 2160h; then
        exit 0
    fi
    sleep 2
done
echo "Cannot make the namespace $namespace at $TEMPORAL_ADDRESS. See the server's log." >&2
exit 1
