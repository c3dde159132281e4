// The OR of the selected words: a multiplexer for a one-hot select, and zero for none.
module fiber_onehot_mux #(
  parameter int Ways  = 4,
  parameter int Width = 32
) (
  input  logic [      Ways-1:0] select_i,
  input  logic [Ways*Width-1:0] words_i,
  output logic [     Width-1:0] word_o
);
  always_comb begin
    word_o = '0;
    for (int i = 0; i < Ways; i++) word_o = word_o | (words_i[Width*i+:Width] & {Width{select_i[i]}});
  end
endmodule
