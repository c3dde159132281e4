// Picks the lowest request among `ahead_i`, else the lowest of all. With `ahead_i` the bits above the last pick,
// that is round robin. Both searches run side by side.
module fiber_round_robin #(
  parameter int Width = 4
) (
  input  logic [Width-1:0] request_i,
  input  logic [Width-1:0] ahead_i,
  output logic [Width-1:0] pick_o
);
  logic [Width-1:0] request_ahead, first_ahead, first;

  assign request_ahead = request_i & ahead_i;

  fiber_first_set #(.Width(Width)) u_ahead (.bits_i(request_ahead), .first_o(first_ahead));
  fiber_first_set #(.Width(Width)) u_all (.bits_i(request_i), .first_o(first));

  assign pick_o = |request_ahead ? first_ahead : first;
endmodule
