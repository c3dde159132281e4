// Delays data by Depth cycles, which may be 0. It has no reset: send the valid bits through fiber_valid_delay.
module fiber_delay #(
  parameter int Width = 32,
  parameter int Depth = 1
) (
  input  logic             clk_i,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);
  if (Depth == 0) begin : gen_wire
    logic unused_clk;
    assign unused_clk = clk_i;
    assign data_o = data_i;
  end else begin : gen_stages
    logic [Depth*Width-1:0] stages_q;
    always_ff @(posedge clk_i) stages_q <= (Depth * Width)'({stages_q, data_i});
    assign data_o = stages_q[(Depth-1)*Width+:Width];
  end
endmodule
