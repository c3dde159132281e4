// The empty and full bits of a few blocks of 32 registers. They have no reset; the bitmap writes them after one.
//
// An update port names blocks and drives two masks, which are ORed over the ports. For one register:
//
//   set  mark  result
//    0    0    unchanged
//    0    1    claimed: neither bit
//    1    0    empty
//    1    1    full
(* keep_hierarchy *)
module fiber_bitmap_slice #(
  parameter int Blocks  = 8,
  parameter int Reads   = 4,
  parameter int Updates = 4
) (
  input  logic                      clk_i,
  input  logic [Reads*2*Blocks-1:0] read_select_i,   // by port, one-hot: 2 * block + full
  output logic [      Reads*32-1:0] read_bits_o,
  input  logic [Updates*Blocks-1:0] update_blocks_i,
  input  logic [    Updates*32-1:0] update_set_i,
  input  logic [    Updates*32-1:0] update_mark_i
);
  logic [2*Blocks*32-1:0] words;

  for (genvar b = 0; b < Blocks; b++) begin : gen_block
    logic [Updates-1:0] ports;
    logic [31:0] set, mark, empty_q, full_q;

    for (genvar u = 0; u < Updates; u++) begin : gen_port
      assign ports[u] = update_blocks_i[Blocks*u+b];
    end

    fiber_onehot_mux #(.Ways(Updates)) u_set (.select_i(ports), .words_i(update_set_i), .word_o(set));
    fiber_onehot_mux #(.Ways(Updates)) u_mark (.select_i(ports), .words_i(update_mark_i), .word_o(mark));

    always_ff @(posedge clk_i) begin
      empty_q <= ~mark & (set | empty_q);
      full_q  <= (set & mark) | (~set & ~mark & full_q);
    end

    assign words[64*b+:64] = {full_q, empty_q};
  end

  for (genvar r = 0; r < Reads; r++) begin : gen_read
    fiber_onehot_mux #(.Ways(2 * Blocks)) u_read (
      .select_i(read_select_i[2*Blocks*r+:2*Blocks]),
      .words_i (words),
      .word_o  (read_bits_o[32*r+:32])
    );
  end
endmodule
