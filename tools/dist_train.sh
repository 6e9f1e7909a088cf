#!/usr/bin/env bash
# Usage: tools/dist_train.sh CONFIG PROCESSES [flags of train.py]
exec "$(dirname "$0")/launch.sh" "${2:?usage: $0 CONFIG PROCESSES [flags]}" train.py "$1" "${@:3}"
