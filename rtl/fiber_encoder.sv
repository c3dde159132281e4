// The index of the one set bit, or 0 if there is none.
module fiber_encoder #(
  parameter int Width      = 4,
  parameter int IndexWidth = 2
) (
  input  logic [     Width-1:0] onehot_i,
  output logic [IndexWidth-1:0] index_o
);
  function automatic logic [Width-1:0] positions_with_bit(input int b);
    for (int i = 0; i < Width; i++) positions_with_bit[i] = (i >> b) % 2 == 1;
  endfunction

  for (genvar b = 0; b < IndexWidth; b++) begin : gen_bit
    localparam logic [Width-1:0] Positions = positions_with_bit(b);
    assign index_o[b] = |(onehot_i & Positions);
  end
endmodule
