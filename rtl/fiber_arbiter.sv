// Gives remote reads the bank ports that local reads leave free. One in the SM.
//
// Rule:   a request is eligible if its bank is not busy, and starved once it has lost StarvationLimit cycles in a
//         row. Each subpartition sends at most one register: that of its first eligible starved request, else of
//         its first eligible one, counting round from the requester after its last winner. All requests for that
//         register are granted together. A starved request that loses again raises `reserve_o` for its bank.
// Timing: the outputs follow the inputs in the same cycle.
// Caller: holds a request until it is granted, and never asks for a register of its own subpartition.
module fiber_arbiter #(
  parameter  int StarvationLimit = 8,  // at least 1
  localparam int Parts           = fiber_pkg::Subpartitions,
  localparam int Banks           = 2 * Parts,
  localparam int AddrW           = fiber_pkg::AddressWidth
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  // By requester.
  input  logic [      Parts-1:0] request_valid_i,
  input  logic [Parts*AddrW-1:0] request_address_i,
  output logic [      Parts-1:0] grant_o,

  // By sender.
  output logic [      Parts-1:0] read_valid_o,
  output logic [Parts*AddrW-1:0] read_address_o,
  output logic [Parts*Parts-1:0] read_receivers_o,

  // By bank: 2 * subpartition + the address's low bit.
  input  logic [      Banks-1:0] bank_busy_i,
  output logic [      Banks-1:0] reserve_o
);
  localparam int LossW = $clog2(StarvationLimit + 1);

  logic [Parts-1:0] eligible, starved, losing;
  logic [Parts*Banks-1:0] banks;  // by requester, one-hot
  logic [Parts*Parts-1:0] same;  // by requester: those that name its register, itself included

  assign losing = request_valid_i & ~grant_o;

  for (genvar r = 0; r < Parts; r++) begin : gen_requester
    logic [AddrW-1:0] address;
    logic [LossW-1:0] losses_q;

    assign address = request_address_i[AddrW*r+:AddrW];
    assign banks[Banks*r+:Banks] = Banks'(1) << {address[10:9], address[0]};
    assign eligible[r] = request_valid_i[r] && (banks[Banks*r+:Banks] & bank_busy_i) == '0;
    assign starved[r] = losses_q == LossW'(StarvationLimit);

    // Compared beside the arbitration, so that merging adds one gate level to it and no comparator.
    for (genvar other = 0; other < Parts; other++) begin : gen_same
      assign same[Parts*r+other] = address == request_address_i[AddrW*other+:AddrW];
    end

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) losses_q <= '0;
      else if (!losing[r]) losses_q <= '0;
      else if (!starved[r]) losses_q <= losses_q + 1'b1;
    end
  end

  for (genvar s = 0; s < Parts; s++) begin : gen_sender
    logic [Parts-1:0] asking, urgent, winner, ahead_q;

    for (genvar r = 0; r < Parts; r++) begin : gen_asker
      assign asking[r] = r != s && eligible[r] && request_address_i[AddrW*r+9+:2] == 2'(s);
      assign read_receivers_o[Parts*s+r] = asking[r] && |(winner & same[Parts*r+:Parts]);
    end

    assign urgent = asking & starved;
    assign read_valid_o[s] = |asking;

    fiber_round_robin #(.Width(Parts)) u_pick (
      .request_i(|urgent ? urgent : asking),
      .ahead_i  (ahead_q),
      .pick_o   (winner)
    );

    fiber_onehot_mux #(.Ways(Parts), .Width(AddrW)) u_address (
      .select_i(winner),
      .words_i (request_address_i),
      .word_o  (read_address_o[AddrW*s+:AddrW])
    );

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) ahead_q <= '0;
      else if (read_valid_o[s]) ahead_q <= {|winner[2:0], |winner[1:0], winner[0], 1'b0};
    end
  end

  fiber_onehot_mux #(.Ways(Parts), .Width(Parts)) u_grant (
    .select_i({Parts{1'b1}}),
    .words_i (read_receivers_o),
    .word_o  (grant_o)
  );

  fiber_onehot_mux #(.Ways(Parts), .Width(Banks)) u_reserve (
    .select_i(starved & losing),
    .words_i (banks),
    .word_o  (reserve_o)
  );

`ifndef SYNTHESIS
  logic [Parts-1:0] held_q;
  logic [Parts*AddrW-1:0] held_address_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      held_q <= '0;
      held_address_q <= '0;
    end else begin
      held_q <= losing;
      held_address_q <= request_address_i;
      assert ((held_q & ~request_valid_i) == '0) else $error("caller: a request was withdrawn");
      assert ((grant_o & ~eligible) == '0) else $error("a grant without an eligible request");
      for (int r = 0; r < Parts; r++) begin
        assert (!held_q[r] || request_address_i[AddrW*r+:AddrW] == held_address_q[AddrW*r+:AddrW])
          else $error("caller: a waiting request changed its address");
        assert (!request_valid_i[r] || request_address_i[AddrW*r+9+:2] != 2'(r))
          else $error("caller: a request for the requester's own subpartition");
        assert (!eligible[r] || read_valid_o[request_address_i[AddrW*r+9+:2]])
          else $error("a sender is idle under an eligible request");
        assert (!grant_o[r] || request_address_i[AddrW*r+:AddrW] ==
                               read_address_o[AddrW*request_address_i[AddrW*r+9+:2]+:AddrW])
          else $error("a grant for a register that is not read");
      end
    end
  end
`endif
endmodule
