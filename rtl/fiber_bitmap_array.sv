// The bitmap's storage: 64 blocks in 8 slices, with their decoders. fiber_bitmap_slice explains an update.
module fiber_bitmap_array #(
  parameter  int Reads   = 4,
  parameter  int Updates = 4,
  localparam int BlockW  = fiber_pkg::BlockWidth
) (
  input  logic                      clk_i,
  input  logic [  Reads*BlockW-1:0] read_block_i,
  input  logic [         Reads-1:0] read_full_i,
  output logic [      Reads*32-1:0] read_bits_o,
  input  logic [Updates*BlockW-1:0] update_block_i,
  input  logic [    Updates*32-1:0] update_set_i,
  input  logic [    Updates*32-1:0] update_mark_i,
  input  logic                      wipe_i           // all become empty; no update marks a register in this cycle
);
  localparam int LowW = 3;
  localparam int HighW = BlockW - LowW;
  localparam int Blocks = 2 ** LowW;  // in a slice
  localparam int Slices = 2 ** HighW;

  logic [Reads*2*Blocks-1:0] read_select;
  logic [Slices*Reads*32-1:0] slice_bits;

  for (genvar r = 0; r < Reads; r++) begin : gen_read
    logic [Slices*32-1:0] candidates;

    assign read_select[2*Blocks*r+:2*Blocks] = (2 * Blocks)'(1) << {read_block_i[BlockW*r+:LowW], read_full_i[r]};

    for (genvar s = 0; s < Slices; s++) begin : gen_candidate
      assign candidates[32*s+:32] = slice_bits[32*(Reads*s+r)+:32];
    end

    fiber_onehot_mux #(.Ways(Slices)) u_slice (
      .select_i(Slices'(1) << read_block_i[BlockW*r+LowW+:HighW]),
      .words_i (candidates),
      .word_o  (read_bits_o[32*r+:32])
    );
  end

  // A wipe borrows port 0 for every block at once, which costs no gate for each bit.
  logic [Updates*32-1:0] set;
  assign set = update_set_i | (Updates * 32)'({32{wipe_i}});

  for (genvar s = 0; s < Slices; s++) begin : gen_slice
    logic [Updates*Blocks-1:0] blocks;

    for (genvar u = 0; u < Updates; u++) begin : gen_update
      logic here;
      assign here = update_block_i[BlockW*u+LowW+:HighW] == HighW'(s);
      assign blocks[Blocks*u+:Blocks] = u == 0 && wipe_i ? '1 : Blocks'(here) << update_block_i[BlockW*u+:LowW];
    end

    fiber_bitmap_slice #(.Blocks(Blocks), .Reads(Reads), .Updates(Updates)) u_slice (
      .clk_i,
      .read_select_i  (read_select),
      .read_bits_o    (slice_bits[32*Reads*s+:32*Reads]),
      .update_blocks_i(blocks),
      .update_set_i   (set),
      .update_mark_i
    );
  end
endmodule
