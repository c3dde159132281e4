// One lane of every staging entry, with one write port and one read port.
(* keep_hierarchy *)
module fiber_staging_lane #(
  parameter  int Entries = 12,
  localparam int IndexW  = $clog2(Entries),
  localparam int LaneW   = fiber_pkg::LaneWidth
) (
  input  logic              clk_i,
  input  logic              write_i,
  input  logic [IndexW-1:0] write_entry_i,
  input  logic [ LaneW-1:0] write_data_i,
  input  logic [IndexW-1:0] read_entry_i,
  output logic [ LaneW-1:0] read_data_o
);
  logic [LaneW-1:0] words_q[Entries];

  always_ff @(posedge clk_i) begin
    if (write_i) words_q[write_entry_i] <= write_data_i;
  end

  assign read_data_o = words_q[read_entry_i];
endmodule
