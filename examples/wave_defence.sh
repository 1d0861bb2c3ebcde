#!/usr/bin/env bash
# Hosts one wave-defence match, as a game's backend would, with curl and jq.
#
#   examples/wave_defence.sh [URL [SPEED]]
set -euo pipefail

url=${1:-http://127.0.0.1:8080}
speed=${2:-4}
defenders=1
attackers=2

call() {
    local route=$1
    shift
    curl --silent --show-error --fail-with-body "$url/v1/worlds$route" "$@"
}

# The label finds the match again. Should this script die, the idle timeout clears the match away.
match=$(call "" --data @- <<JSON | jq -r .id
{
  "labels": {"mode": "wave-defence"},
  "idleTimeout": 60,
  "pauseWhenDecided": true,
  "seed": 5,
  "terrain": {"width": 90, "height": 60, "obstacles": [
    {"box": {"min": {"x": 30, "y": 0}, "max": {"x": 32, "y": 24}}},
    {"box": {"min": {"x": 30, "y": 36}, "max": {"x": 32, "y": 60}}}]},
  "templates": [{"id": "raider", "extends": "soldier", "health": {"max": 45}, "movement": {"speed": 4}}],
  "spawns": [
    {"template": "soldier", "team": $defenders, "count": 24, "columns": 3, "at": {"x": 26, "y": 30}},
    {"template": "archer", "team": $defenders, "count": 16, "columns": 2, "at": {"x": 20, "y": 30}}],
  "sessions": [{"id": "raid", "team": $attackers, "plan": {"batches": [{"intent": "Intent.Attack"}]},
                "assigneeSources": [{"team": {}}], "targetSources": [{"team": {"team": $defenders}}]}]
}
JSON
)
trap 'call "/$match" --request DELETE --output /dev/null' EXIT
call "/$match:resume" --data "{\"speed\": $speed}" --output /dev/null

# What a player is shown on joining: only what the defenders perceive, and the event to carry on from.
frame=$(call "/$match/frame?visibleTo=$defenders&columns=team")
jq -r '"the defenders see \(.agentCount) agents"' <<<"$frame"

# Three waves, ten seconds apart, scheduled while the match runs. The key makes it safe to send the call again.
now=$(jq .tick <<<"$frame")
jq --null-input --argjson start "$((now + 30 * speed))" --argjson team $attackers '{inputs: [range(3) | {
    executeTick: ($start + 300 * .),
    spawn: {template: "raider", team: $team, count: (12 + 6 * .), at: {x: 80, y: 30}, yaw: 180, jitter: 0.3}}]}' |
    call "/$match/inputs" --header "Idempotency-Key: waves" --data @- |
    jq -r '.results[] | "a wave is due at tick \(.stamp.executeTick // error(.error.message))"'

# A match with a wave still to come is not decided. Deleting it at the end closes the stream.
exec 3< <(call "/$match/events:watch?type=AGENTS_SPAWNED&type=WORLD_DECIDED&after=$(jq -r .lastEventIndex <<<"$frame")" \
    --no-buffer 2>/dev/null)
while read -r field batch <&3; do
    [[ $field == data: ]] || continue
    jq -r '.events[] | select(.type == "AGENTS_SPAWNED") | "tick \(.tick): \(.count) raiders arrive"' <<<"$batch"
    [[ $batch != *WORLD_DECIDED* ]] || break
done

call "/$match" | jq -r '"\(.state) at tick \(.tick), won by team \(.winners | join(", "))",
    (.teams[] | "team \(.team): \(.alive) alive, \(.kills) kills")'
