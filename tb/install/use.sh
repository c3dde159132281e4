#!/usr/bin/env bash
# use.sh PREFIX [--rtl]: uses the fiber that is installed there as a user would, from the current folder. With --rtl
# it also runs the RTL in lockstep and costs it, which takes minutes with an empty cache.
set -euo pipefail
prefix=$1
fiber=$prefix/bin/fiber

"$fiber" list >list.txt
grep --quiet w4a16-a100-fiber list.txt
"$fiber" run w4a16-a100-fiber --json - | jq --exit-status '.outputs_match' >/dev/null
"$fiber" validate "$prefix/share/fiber/tb/silicon/softmax" >/dev/null

if [[ ${2-} == --rtl ]]; then
  "$fiber" run w4a16-a100-fiber --cosim --json cosim.json >/dev/null
  jq --compact-output '{cycles, outputs_match, cosim: (.cosim | {cycles_compared, mismatches})}' cosim.json
  jq --exit-status '.outputs_match and .cosim.cycles_compared > 0 and .cosim.mismatches == 0' cosim.json >/dev/null
  "$fiber" ppa --json ppa.json >/dev/null
  jq --compact-output '.total | {area_um2, fmax_mhz, power_mw}' ppa.json
  jq --exit-status '.total | [.area_um2, .fmax_mhz, .power_mw] | all(. > 0)' ppa.json >/dev/null
fi

cp --recursive "$prefix/share/fiber/examples/tlm_memory" .
cmake -S tlm_memory -B tlm_memory/build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build tlm_memory/build >/dev/null
tlm_memory/build/tlm_memory | tee example.txt
# The longer the latency, the more cycles.
awk '$2 == "ns" { rising += $3 > last; last = $3 } END { exit rising != 3 }' example.txt
