#!/usr/bin/env bash
# Does an operator's part, which is to serve the console and give a manager a token, and then
# starts the agent. All that they store is deleted at the end.
set -euo pipefail
cd "$(dirname "$0")"
unset MANTLET_URL
MANTLET_STATE_DIR=$(mktemp -d)
export MANTLET_STATE_DIR

coproc mantlet serve --listen 127.0.0.1:0 --json
trap 'kill $! 2> /dev/null || true; wait; rm -r "$MANTLET_STATE_DIR"' EXIT
IFS='"' read -r _ _ _ url _ <&"${COPROC[0]}"

token=$(mantlet tokens create --role approver --principal kim --principal-role manager --ttl 1h)
echo "Decide in the console: $url/#token=$token"

node main.ts
