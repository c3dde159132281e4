// The empty and full bits of one subpartition's registers, in 16 blocks of 32. They have no reset but `wipe_i`.
// A port that names a block of another slice reads zeros here, and changes nothing.
//
// An update port drives two masks, which are ORed over the ports that name a block. For one register:
//
//   set  mark  result
//    0    0    unchanged
//    0    1    claimed: neither bit
//    1    0    empty
//    1    1    full
(* keep_hierarchy *)
module fiber_bitmap_slice #(
  parameter  int Reads   = 4,
  parameter  int Updates = 4,
  localparam int BlockW  = fiber_pkg::BlockWidth
) (
  input  logic                      clk_i,
  input  logic [               1:0] home_i,
  input  logic [  Reads*BlockW-1:0] read_block_i,
  input  logic [         Reads-1:0] read_full_i,
  output logic [      Reads*32-1:0] read_bits_o,
  input  logic [Updates*BlockW-1:0] update_block_i,
  input  logic [    Updates*32-1:0] update_set_i,
  input  logic [    Updates*32-1:0] update_mark_i,
  input  logic                      wipe_i           // all become empty; nothing is marked in this cycle
);
  localparam int RowW = BlockW - 2;
  localparam int Rows = 2 ** RowW;

  logic [2*Rows*32-1:0] words;  // by {row, full}
  logic [Updates*32-1:0] sets;

  // A wipe borrows port 0 for every row at once, and so costs no gate for each bit.
  assign sets = update_set_i | (Updates * 32)'({32{wipe_i}});

  for (genvar row = 0; row < Rows; row++) begin : gen_row
    logic [Updates-1:0] ports;
    logic [31:0] set, mark, empty_q, full_q;

    for (genvar u = 0; u < Updates; u++) begin : gen_port
      assign ports[u] = update_block_i[BlockW*u+:BlockW] == {home_i, RowW'(row)} || (u == 0 && wipe_i);
    end

    fiber_onehot_mux #(.Ways(Updates)) u_set (.select_i(ports), .words_i(sets), .word_o(set));
    fiber_onehot_mux #(.Ways(Updates)) u_mark (.select_i(ports), .words_i(update_mark_i), .word_o(mark));

    always_ff @(posedge clk_i) begin
      empty_q <= ~mark & (set | empty_q);
      full_q  <= (set & mark) | (~set & ~mark & full_q);
    end

    assign words[64*row+:64] = {full_q, empty_q};
  end

  for (genvar r = 0; r < Reads; r++) begin : gen_read
    logic here;

    assign here = read_block_i[BlockW*r+RowW+:2] == home_i;

    fiber_onehot_mux #(.Ways(2 * Rows)) u_read (
      .select_i((2 * Rows)'(here) << {read_block_i[BlockW*r+:RowW], read_full_i[r]}),
      .words_i (words),
      .word_o  (read_bits_o[32*r+:32])
    );
  end
endmodule
