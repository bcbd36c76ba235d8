#!/bin/sh
# views.sh SEGMENT. The segments here are of format version 1, and are never made again: every
# release must make expected.txt of each. Both hold the same five seconds of known_waits and
# false_atomic, in a guest on Linux 6.1. Only prefixed.lbk has chunks that refer to a prefix.
segment=$1
view() {
    echo "== $*"
    lookback "$@" -i "$segment" --comms known_waits,false_atomic 2>/dev/null
}

view report --format folded
view report --format folded -e offcpu-time
view report --format csv -e wall -s host,unit,tgid,pid,state,dso --label tier=demo
view report --format csv -e mem -s pid,symbol,dcacheline
view waits --format csv
