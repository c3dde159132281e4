// Compiled on demand with each Verilated unit, under the top module that harness.cpp writes.
#include <algorithm>
#include <cstring>

#include "Vtwin.h"
#include "Vtwin__Syms.h"
#include "circuit.hpp"
#include "runtime.hpp"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

// The model's `eval`, without the bookkeeping of threads, which would take as long as a small unit does.
void Vtwin___024root___eval(Vtwin___024root* root);

namespace fiber::cosim {
namespace {

constexpr unsigned kResetCycles = 3;
constexpr unsigned kLoopTurnsAllowed = 10'000'000;
constexpr unsigned kTicksPerHalfCycle = 5;

struct Context : VerilatedContext {
  Context() {
    threads(1);
    // State starts as noise, the same in every run, so that a missing reset shows.
    randReset(2);
    randSeed(1);
    traceEverOn(VM_TRACE);
  }
};

/// The bytes that an object had.
template <class Object>
class Snapshot {
 public:
  void take(const Object& object) { std::memcpy(bytes_, &object, sizeof(Object)); }
  [[nodiscard]] bool equals(const Object& object) const {
    return std::memcmp(bytes_, &object, sizeof(Object)) == 0;
  }

 private:
  alignas(Object) unsigned char bytes_[sizeof(Object)] = {};
};

class Instance final : public Circuit {
 public:
  explicit Instance([[maybe_unused]] const char* vcd_path) {
    std::fill_n(top_.inputs_i.data(), sizeof(top_.inputs_i) / sizeof(EData), 0);
    top_.rst_ni = 0;
    top_.clk_i = 0;
    top_.check_i = 1;
    unless_halted([this] { top_.eval(); });
    for (unsigned i = 0; i < kResetCycles; ++i) {
      clock(true);
      clock(false);
    }
    top_.rst_ni = 1;
#if VM_TRACE
    top_.trace(&vcd_, 0);
    vcd_.open(vcd_path);
#endif
  }

  /// The model takes its names out of the thread's context, which may be one that has gone.
  ~Instance() override { Verilated::threadContextp(&context_); }

  std::uint32_t* inputs() override { return top_.inputs_i.data(); }
  const std::uint32_t* outputs() override { return top_.outputs_o.data(); }

  /// A cycle that left every byte of the model as it was would do so again, until the inputs change.
  Failures step() override {
    if (!MAY_SKIP_CYCLES) return run_cycle();
    if (!last_inputs_.equals(top_.inputs_i)) {
      last_inputs_.take(top_.inputs_i);
      at_rest_ = false;
      return run_cycle();
    }
    if (at_rest_) return {};
    state_.take(*top_.rootp->vlSymsp);
    const Failures failures = run_cycle();
    at_rest_ = last_cycle_.empty() && this_cycle_.empty() && state_.equals(*top_.rootp->vlSymsp);
    return failures;
  }

  [[nodiscard]] bool is_at_rest() const override { return at_rest_; }

#if VM_COVERAGE
  void write_coverage(const char* path) override { context_.coveragep()->write(path); }
#endif

 private:
  Failures run_cycle() {
    Verilated::threadContextp(&context_);
    half_cycle(true, last_cycle_);
    if (halted_) return {"", last_cycle_.c_str()};
    half_cycle(false, this_cycle_);
    return {last_cycle_.c_str(), this_cycle_.c_str()};
  }

  void half_cycle(bool level, std::string& failures) {
    clock(level);
#if VM_TRACE
    vcd_.dump(context_.time());
#endif
    context_.timeInc(kTicksPerHalfCycle);
    failures.clear();
    if (runtime::has_news) failures = runtime::take_failures();
  }

  void clock(bool level) {
    top_.clk_i = level;
    top_.check_i = !level;
    // Tracing needs the bookkeeping.
    unless_halted([this] { VM_TRACE ? top_.eval() : Vtwin___024root___eval(top_.rootp); });
  }

  template <class Evaluate>
  void unless_halted(Evaluate evaluate) {
    runtime::turns_left = kLoopTurnsAllowed;
    try {
      if (!halted_) evaluate();
    } catch (const runtime::Halted&) {
      halted_ = true;
    }
  }

  Context context_;
  Vtwin top_{&context_};
#if VM_TRACE
  VerilatedVcdC vcd_;
#endif
  bool halted_ = false;
  std::string last_cycle_;
  std::string this_cycle_;
  Snapshot<std::remove_reference_t<decltype(Vtwin::inputs_i)>> last_inputs_;
  Snapshot<Vtwin__Syms> state_;
  bool at_rest_ = false;
};

}  // namespace
}  // namespace fiber::cosim

fiber::cosim::Circuit* fiber_make_twin(const char* vcd_path) { return new fiber::cosim::Instance(vcd_path); }
