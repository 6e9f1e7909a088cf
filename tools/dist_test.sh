#!/usr/bin/env bash
# Usage: tools/dist_test.sh CONFIG CHECKPOINT PROCESSES [flags of test.py]
exec "$(dirname "$0")/launch.sh" "${3:?usage: $0 CONFIG CHECKPOINT PROCESSES [flags]}" test.py "$1" "$2" "${@:4}"
