// Carries registers between subpartitions. One in the SM.
//
// Rule:   each receiver takes the register of the sender that its route names; several may name one sender.
//         The route's staging entry travels with the data.
// Timing: a register that enters in cycle t leaves in cycle t + Latency - 1. The staging entry that takes it is
//         the last pipeline stage.
// Caller: never routes a subpartition to itself.
module fiber_crossbar #(
  parameter  int Latency = 2,  // at least 1
  localparam int Parts   = fiber_pkg::Subpartitions,
  localparam int EntryW  = fiber_pkg::EntryWidth,
  localparam int DataW   = fiber_pkg::DataWidth
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,

  // By sender.
  input  logic [ Parts*DataW-1:0] data_i,

  // By receiver.
  input  logic [       Parts-1:0] route_valid_i,
  input  logic [     Parts*2-1:0] route_sender_i,
  input  logic [Parts*EntryW-1:0] route_entry_i,
  output logic [       Parts-1:0] delivery_valid_o,
  output logic [Parts*EntryW-1:0] delivery_entry_o,
  output logic [ Parts*DataW-1:0] delivery_data_o
);
  localparam int Stages = Latency - 1;
  localparam int Others = Parts - 1;
  localparam int LaneW = fiber_pkg::LaneWidth;

  fiber_valid_delay #(.Width(Parts), .Depth(Stages)) u_valid (
    .clk_i,
    .rst_ni,
    .flush_i(1'b0),
    .valid_i(route_valid_i),
    .valid_o(delivery_valid_o)
  );

  fiber_delay #(.Width(Parts * EntryW), .Depth(Stages)) u_entry (
    .clk_i,
    .data_i(route_entry_i),
    .data_o(delivery_entry_o)
  );

  for (genvar r = 0; r < Parts; r++) begin : gen_receiver
    logic [Others-1:0] select;

    for (genvar k = 0; k < Others; k++) begin : gen_select
      assign select[k] = route_valid_i[r] && route_sender_i[2*r+:2] == 2'((r + 1 + k) % Parts);
    end

    for (genvar l = 0; l < fiber_pkg::Lanes; l++) begin : gen_lane
      fiber_crossbar_lane #(.Stages(Stages)) u_lane (
        .clk_i,
        .select_i(select),
        .data_i({
          data_i[DataW*((r+3)%Parts)+LaneW*l+:LaneW],
          data_i[DataW*((r+2)%Parts)+LaneW*l+:LaneW],
          data_i[DataW*((r+1)%Parts)+LaneW*l+:LaneW]
        }),
        .data_o(delivery_data_o[DataW*r+LaneW*l+:LaneW])
      );
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (rst_ni) begin
      for (int r = 0; r < Parts; r++) begin
        assert (!route_valid_i[r] || route_sender_i[2*r+:2] != 2'(r))
          else $error("caller: a route from a subpartition to itself");
      end
    end
  end
`endif
endmodule
