// One instance of a unit in lockstep, as words: the comparison, and the verdict on an answer that drives.
#pragma once

#include <memory>
#include <vector>

#include "tb/cosim/ports.hpp"
#include "tb/cosim/results.hpp"
#include "tb/cosim/shim/circuit.hpp"
#include "tb/cosim/units.hpp"

namespace fiber::cosim {

/// What a unit was given in one cycle, and what it answered.
class UnitCycle {
 public:
  virtual void write_inputs(std::uint32_t* words, DontCares dont_cares) const = 0;
  /// Leaves the words of don't-cares as they are. Written over a copy of a circuit's outputs, those then
  /// agree by themselves.
  virtual void write_outputs(std::uint32_t* words) const = 0;
  /// A quick way to tell that `write_outputs` would change nothing. It may say no when it cannot tell.
  [[nodiscard]] virtual bool has_outputs(const std::uint32_t* /*words*/) const { return false; }

 protected:
  ~UnitCycle() = default;
};

class Instance {
 public:
  /// All instances of a unit add to one `result`.
  Instance(const TwinDesign& design, unsigned index, std::unique_ptr<Circuit> circuit, DontCares inputs,
           UnitResult& result);

  /// Runs that many like cycles, and compares the circuit's outputs with `model`'s.
  void follow(const UnitCycle& model, Cycle cycles = 1);

  /// Likewise, for a circuit whose outputs will be used. Throws IllegalAnswer unless they are safe to use.
  void drive(const UnitCycle& model);

  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] const std::uint32_t* outputs() const { return outputs_; }
  [[nodiscard]] bool has_departed() const { return departed_; }
  [[nodiscard]] Circuit& circuit() const { return *circuit_; }

  /// Ends the last cycle, whose assertions are still due, and closes the circuit.
  void finish();

 private:
  /// Returns whether every assertion held.
  bool step(const UnitCycle& model);
  bool agrees_with(const UnitCycle& model);
  [[nodiscard]] std::vector<Difference> list_differences() const;
  [[nodiscard]] Mismatch mismatch_of(const Difference& difference) const;
  void note_departure();
  void record_failures(std::string_view failures, Cycle cycle);
  void record(Mismatch mismatch);

  const TwinDesign& design_;
  unsigned index_;
  std::unique_ptr<Circuit> circuit_;
  DontCares input_dont_cares_;
  UnitResult& result_;
  std::uint32_t* inputs_ = circuit_->inputs();
  const std::uint32_t* outputs_ = circuit_->outputs();
  std::vector<std::uint32_t> expected_;
  Cycle cycles_ = 0;  ///< begun so far
  bool departed_ = false;
};

}  // namespace fiber::cosim
