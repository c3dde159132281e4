# The benchmark's tables, from all its runs.
include "format";

def mean(figure): map(figure | log) | add / length | exp;
def best($group):
  map(select(.group == $group)) | group_by(.name) | map(min_by(.seconds) + {host_seconds: (map(.host_seconds) | min)});
def rate: .warp_instructions / .seconds;
def start_up_ms: (.seconds - .host_seconds) * 1000;

(best("yardstick")[0] | .seconds / .cycles) as $yardstick
| def pace: $yardstick / (.seconds / .cycles);
  def speeds($name): row($name; (mean(rate) | grouped), (mean(pace) | fixed(2)), (mean(start_up_ms) | grouped));
  def gains($name):
    row($name; (length | grouped), (mean(.host_seconds / .functional.host_seconds), mean(.seconds / .functional.seconds) | fixed(1)));
  def table($title): row($title; "a second", "x yardstick", "start-up, ms"), (.[] | .name as $name | [.] | speeds($name)),
    speeds("Geometric mean");
  INDEX(best("functional")[]; .name) as $functional
| (best("timed") | map(.functional = $functional[.name])) as $timed
| INDEX(best("length")[]; .name) as $lengths
| ($timed | table("Warp instructions")),
  row("Target"; (1000000 | grouped), "0.50", "50"),
  "",
  (best("fiber") | table("FIBER's workloads")),
  "",
  row("--functional is faster"; "cases", "simulation", "whole run"),
  ($timed | map(select(.tensor_multiply_adds == 0)) | gains("With no tensor work")),
  ($timed | map(select(.tensor_multiply_adds > 0)) | gains("With tensor work")),
  row("Target"; "", "3.0", ""),
  "",
  row("Ten times longer"; "x cycles", "x time", "MB, short", "MB, long"),
  ($lengths[] | . as $short | $lengths[.name + ", tenfold"] // empty
    | row($short.name; (.cycles / $short.cycles, .seconds / $short.seconds, ($short, . | .peak_mb - .buffer_mb) | fixed(1)))),
  row("Target"; "", "11.0", "", "the same"),
  "",
  "  Memory leaves out the launch's buffers. The yardstick takes \($yardstick * 1e9 | grouped) ns a cycle."
