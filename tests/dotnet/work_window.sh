#!/usr/bin/env bash
# work_window.sh WINDOW_EXE PIXFUSE PICTURE SCREENSHOT
# Presses each of the example's buttons, and checks its mean against the command's.
set -euo pipefail
pixfuse=$2 picture=$3

LC_ALL=C.UTF-8 mono "$1" &
child=$!
trap 'kill $child' EXIT

# xdotool's own waiting dies if any window closes while it searches.
find_window() {
  local deadline=$((SECONDS + 60))
  until xdotool search --onlyvisible --name "$1"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

press() {
  xdotool mousemove --window "$window" $((40 + 81 * $1)) 14 click 1
}

expect_mean() {
  local mean
  mean=$(LC_ALL=C printf %.3f "$("$pixfuse" run "$1 | gray | drop_alpha | mean" "$picture")")
  find_window "^pixfuse: Mean $mean$" >/dev/null || { echo "After $1, the mean isn't $mean" >&2 && exit 1; }
  echo "$1: $mean"
}

window=$(find_window '^pixfuse$')
press 0
xdotool windowfocus --sync "$(find_window 'Open a picture')" sleep 1 type "$picture"
xdotool key Return
expect_mean copy
press 1
expect_mean 'gray(average) | opaque'
press 2
expect_mean 'gray(average) | opaque | box_blur(5)'
xdotool sleep 0.5
import -window "$window" "$4"
