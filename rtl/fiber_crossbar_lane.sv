// One lane of one receiver: picks among the three other subpartitions, then crosses Stages registers.
// An idle lane carries zeros, so its registers need no enable to stay quiet.
(* keep_hierarchy *)
module fiber_crossbar_lane #(
  parameter  int Stages = 1,
  localparam int Others = fiber_pkg::Subpartitions - 1,
  localparam int LaneW  = fiber_pkg::LaneWidth
) (
  input  logic                    clk_i,
  input  logic [      Others-1:0] select_i,
  input  logic [Others*LaneW-1:0] data_i,
  output logic [       LaneW-1:0] data_o
);
  logic [LaneW-1:0] picked;

  fiber_onehot_mux #(.Ways(Others), .Width(LaneW)) u_pick (.select_i, .words_i(data_i), .word_o(picked));
  fiber_delay #(.Width(LaneW), .Depth(Stages)) u_stages (.clk_i, .data_i(picked), .data_o);
endmodule
