// Locates the operands of one instruction. Both kinds of operand share one adder, and the bases' two low bits,
// which are zero, stay out of it.
module fiber_selector_lookup #(
  parameter  int Operands = 3,
  localparam int AddrW    = fiber_pkg::AddressWidth
) (
  input  logic [               1:0] home_i,
  input  logic [               8:2] window_i,
  input  logic [              10:2] view_i,
  input  logic [      Operands-1:0] shared_i,
  input  logic [Operands*AddrW-1:0] index_i,
  output logic [Operands*AddrW-1:0] address_o,
  output logic [      Operands-1:0] remote_o,
  output logic [      Operands-1:0] outside_o
);
  for (genvar p = 0; p < Operands; p++) begin : gen_operand
    logic [10:0] index;
    logic [10:2] sum;

    assign index = index_i[AddrW*p+:AddrW];
    assign sum = (shared_i[p] ? view_i : {2'b00, window_i}) + index[10:2];
    assign address_o[AddrW*p+:AddrW] = {shared_i[p] ? sum[10:9] : home_i, sum[8:2], index[1:0]};
    assign remote_o[p] = shared_i[p] && sum[10:9] != home_i;
    assign outside_o[p] = !shared_i[p] && sum[9];
  end
endmodule
