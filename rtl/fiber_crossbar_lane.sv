// One lane of the crossbar: each receiver picks among the three other subpartitions, ahead of Stages registers.
// An idle receiver carries zeros, so its registers need no enable to stay quiet. Each lane decodes the routes
// for itself, in gates that a shared decoder would need as buffers.
(* keep_hierarchy *)
module fiber_crossbar_lane #(
  parameter  int Stages = 1,
  localparam int Parts  = fiber_pkg::Subpartitions,
  localparam int LaneW  = fiber_pkg::LaneWidth
) (
  input  logic                   clk_i,
  input  logic [      Parts-1:0] route_valid_i,
  input  logic [    Parts*2-1:0] route_sender_i,
  input  logic [Parts*LaneW-1:0] data_i,
  output logic [Parts*LaneW-1:0] data_o
);
  for (genvar r = 0; r < Parts; r++) begin : gen_receiver
    logic [Parts-1:0] select;
    logic [LaneW-1:0] picked;

    for (genvar s = 0; s < Parts; s++) begin : gen_sender
      assign select[s] = s != r && route_valid_i[r] && route_sender_i[2*r+:2] == 2'(s);
    end

    fiber_onehot_mux #(.Ways(Parts), .Width(LaneW)) u_pick (.select_i(select), .words_i(data_i), .word_o(picked));

    fiber_delay #(.Width(LaneW), .Depth(Stages)) u_stages (
      .clk_i,
      .data_i(picked),
      .data_o(data_o[LaneW*r+:LaneW])
    );
  end
endmodule
