// Gives the registers of three runs, in order, to the lowest free entries: to all of them, or to none.
// The free entry that has k free entries below it takes the booking's k-th register, so no entry waits for another.
module fiber_staging_booking #(
  parameter  int Entries = 12,
  localparam int Runs    = fiber_pkg::Sources,
  localparam int AddrW   = fiber_pkg::AddressWidth
) (
  input  logic [      Entries-1:0] free_i,
  input  logic [       Runs*3-1:0] count_i,
  input  logic [   Runs*AddrW-1:0] address_i,
  output logic [      Entries-1:0] booked_o,
  output logic [Entries*AddrW-1:0] address_o   // by entry; meaningful where booked
);
  localparam int Most = 4 * Runs;

  // Counts are thermometer codes: bit k says "more than k". Adding is then shifting, and comparing is masking.
  logic [Most-1:0] in_first, in_first_two, in_booking;
  logic [Most-1:0] free_count;
  logic [Most*Entries-1:0] free_below;
  logic fits;

  function automatic logic [Most-1:0] plus(input logic [Most-1:0] thermometer, input logic [2:0] count);
    plus = count[2] ? ~(~thermometer << 4) : ~(~thermometer << count[1:0]);
  endfunction

  assign in_first = plus('0, count_i[0+:3]);
  assign in_first_two = plus(in_first, count_i[3+:3]);
  assign in_booking = plus(in_first_two, count_i[6+:3]);

  always_comb begin
    free_count = '0;
    for (int e = 0; e < Entries; e++) begin
      free_below[Most*e+:Most] = free_count;
      free_count = plus(free_count, {2'b00, free_i[e]});
    end
  end

  assign fits = (in_booking & ~free_count) == '0;

  // A run stays inside an aligned group of 4, so only an address's two low bits depend on the entry's rank.
  // `starts` holds each run's address, less the rank at which the run begins in those two bits.
  logic [Runs*AddrW-1:0] starts;

  assign starts = {
    address_i[2*AddrW+2+:AddrW-2], 2'(address_i[2*AddrW+:2] - count_i[0+:2] - count_i[3+:2]),
    address_i[AddrW+2+:AddrW-2], 2'(address_i[AddrW+:2] - count_i[0+:2]),
    address_i[0+:AddrW]
  };

  for (genvar e = 0; e < Entries; e++) begin : gen_entry
    logic [Most-1:0] unclaimed, rank;
    logic [AddrW-1:0] start;
    logic [1:0] low_rank;

    assign unclaimed = ~free_below[Most*e+:Most];
    assign rank = unclaimed & ~(unclaimed << 1);  // one-hot
    assign low_rank = {|(rank & {Runs{4'b1100}}), |(rank & {Runs{4'b1010}})};
    assign start = |(rank & in_first)     ? starts[0+:AddrW] :
                   |(rank & in_first_two) ? starts[AddrW+:AddrW] : starts[2*AddrW+:AddrW];

    assign booked_o[e] = free_i[e] && fits && |(rank & in_booking);
    assign address_o[AddrW*e+:AddrW] = {start[AddrW-1:2], 2'(start[1:0] + low_rank)};
  end
endmodule
