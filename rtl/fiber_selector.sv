// Turns operands into register addresses, and picks local or staged data. One in each subpartition.
//
// Rule:   Vn (`shared`) is at (view + n) mod 2048, and is remote unless that is in subpartition `home`.
//         Rk is at 512 * home + (window + k) mod 512, and is outside if window + k >= 512.
//         `early` locates the sources of an instruction that is yet to issue; `issue` locates the sources, then the
//         destination, of the one that issues.
// Timing: no state; every output follows the inputs in the same cycle. The clock serves only the assertions.
// Caller: bases are multiples of 4, and k is below 256.
module fiber_selector #(
  localparam int Sources  = fiber_pkg::Sources,
  localparam int Operands = Sources + 1,
  localparam int AddrW    = fiber_pkg::AddressWidth,
  localparam int DataW    = fiber_pkg::DataWidth
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [               1:0] home_i,

  input  logic [               8:0] early_window_i,
  input  logic [              10:0] early_view_i,
  input  logic [       Sources-1:0] early_valid_i,
  input  logic [       Sources-1:0] early_shared_i,
  input  logic [ Sources*AddrW-1:0] early_index_i,
  output logic [       Sources-1:0] early_valid_o,
  output logic [ Sources*AddrW-1:0] early_address_o,
  output logic [       Sources-1:0] early_remote_o,
  output logic [       Sources-1:0] early_outside_o,

  input  logic [               8:0] issue_window_i,
  input  logic [              10:0] issue_view_i,
  input  logic [      Operands-1:0] issue_valid_i,
  input  logic [      Operands-1:0] issue_shared_i,
  input  logic [Operands*AddrW-1:0] issue_index_i,
  output logic [      Operands-1:0] issue_valid_o,
  output logic [Operands*AddrW-1:0] issue_address_o,
  output logic [      Operands-1:0] issue_remote_o,
  output logic [      Operands-1:0] issue_outside_o,
  output logic                      remote_write_o,

  input  logic [ Sources*DataW-1:0] local_i,
  input  logic [         DataW-1:0] staged_i,
  input  logic [       Sources-1:0] use_staged_i,
  output logic [ Sources*DataW-1:0] data_o
);
  localparam int LaneW = fiber_pkg::LaneWidth;

  fiber_selector_lookup #(.Operands(Sources)) u_early (
    .home_i,
    .window_i (early_window_i[8:2]),
    .view_i   (early_view_i[10:2]),
    .shared_i (early_shared_i),
    .index_i  (early_index_i),
    .address_o(early_address_o),
    .remote_o (early_remote_o),
    .outside_o(early_outside_o)
  );

  fiber_selector_lookup #(.Operands(Operands)) u_issue (
    .home_i,
    .window_i (issue_window_i[8:2]),
    .view_i   (issue_view_i[10:2]),
    .shared_i (issue_shared_i),
    .index_i  (issue_index_i),
    .address_o(issue_address_o),
    .remote_o (issue_remote_o),
    .outside_o(issue_outside_o)
  );

  assign early_valid_o  = early_valid_i;
  assign issue_valid_o  = issue_valid_i;
  assign remote_write_o = issue_valid_i[Sources] && issue_remote_o[Sources];

  for (genvar p = 0; p < Sources; p++) begin : gen_position
    for (genvar l = 0; l < fiber_pkg::Lanes; l++) begin : gen_lane
      fiber_selector_lane u_lane (
        .use_staged_i(use_staged_i[p]),
        .local_i     (local_i[DataW*p+LaneW*l+:LaneW]),
        .staged_i    (staged_i[LaneW*l+:LaneW]),
        .data_o      (data_o[DataW*p+LaneW*l+:LaneW])
      );
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (rst_ni) begin
      assert (early_valid_i == '0 || {early_window_i[1:0], early_view_i[1:0]} == '0)
        else $error("caller: an early base is not a multiple of 4");
      assert (issue_valid_i == '0 || {issue_window_i[1:0], issue_view_i[1:0]} == '0)
        else $error("caller: an issuing base is not a multiple of 4");
      for (int p = 0; p < Sources; p++) begin
        assert (!early_valid_i[p] || early_shared_i[p] || early_index_i[AddrW*p+:AddrW] < 256)
          else $error("caller: an early Rk has k above 255");
      end
      for (int p = 0; p < Operands; p++) begin
        assert (!issue_valid_i[p] || issue_shared_i[p] || issue_index_i[AddrW*p+:AddrW] < 256)
          else $error("caller: an issuing Rk has k above 255");
        assert (issue_remote_o[p] == (issue_address_o[AddrW*p+9+:2] != home_i))
          else $error("remote disagrees with the address");
      end
    end
  end
`endif
endmodule
