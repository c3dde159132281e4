// Delays valid bits by Depth cycles, which may be 0. Reset and `flush_i` drop all that are on their way.
module fiber_valid_delay #(
  parameter int Width = 4,
  parameter int Depth = 1
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             flush_i,
  input  logic [Width-1:0] valid_i,
  output logic [Width-1:0] valid_o
);
  if (Depth == 0) begin : gen_wire
    logic unused_controls;
    assign unused_controls = ^{clk_i, rst_ni, flush_i};
    assign valid_o = valid_i;
  end else begin : gen_stages
    logic [Depth*Width-1:0] stages_q;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) stages_q <= '0;
      else stages_q <= flush_i ? '0 : (Depth * Width)'({stages_q, valid_i});
    end
    assign valid_o = stages_q[(Depth-1)*Width+:Width];
  end
endmodule
