// What scripts/benchmark measures the host by: an empty SystemC model with a clock, and 32 methods that each
// write a signal.
#include <fmt/core.h>

#include <ctime>
#include <systemc>

namespace {

constexpr unsigned kUnits = 32;
constexpr int kCycles = 500'000;

class Counter : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clock{"clock"};

  SC_HAS_PROCESS(Counter);
  explicit Counter(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_METHOD(count);
    sensitive << clock.pos();
  }

 private:
  void count() { value_.write(value_.read() + 1); }

  sc_core::sc_signal<unsigned> value_{"value"};
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  sc_core::sc_clock clock("clock", 1, sc_core::SC_NS);
  sc_core::sc_vector<Counter> counters("counter", kUnits);
  for (Counter& counter : counters) counter.clock(clock);
  const std::clock_t start = std::clock();
  sc_core::sc_start(kCycles, sc_core::SC_NS);
  fmt::print("{{\"cycles\": {}, \"seconds\": {}}}\n", kCycles,
             static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  return 0;
}
