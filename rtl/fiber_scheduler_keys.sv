// The key that each weft waits on, as a content-addressed memory: `match_o` marks the slots whose key is among
// this cycle's wakes. It is stored as a plane of all slots for each bit of the key.
module fiber_scheduler_keys #(
  parameter  int Wefts = 64,
  localparam int Wakes = fiber_pkg::Subpartitions,
  localparam int KeyW  = fiber_pkg::KeyWidth
) (
  input  logic                  clk_i,
  input  logic [     Wefts-1:0] write_i,
  input  logic [      KeyW-1:0] key_i,
  input  logic [     Wakes-1:0] wake_valid_i,
  input  logic [Wakes*KeyW-1:0] wake_key_i,
  output logic [     Wefts-1:0] match_o
);
  logic [KeyW*Wefts-1:0] planes_q;
  logic [Wefts-1:0] equal;

  always_ff @(posedge clk_i) begin
    for (int b = 0; b < KeyW; b++) begin
      planes_q[Wefts*b+:Wefts] <= (planes_q[Wefts*b+:Wefts] & ~write_i) | ({Wefts{key_i[b]}} & write_i);
    end
  end

  always_comb begin
    match_o = '0;
    for (int w = 0; w < Wakes; w++) begin
      equal = {Wefts{wake_valid_i[w]}};
      for (int b = 0; b < KeyW; b++) equal = equal & ~(planes_q[Wefts*b+:Wefts] ^ {Wefts{wake_key_i[KeyW*w+b]}});
      match_o = match_o | equal;
    end
  end
endmodule
