// `fiber run --check` (docs/check.md).
#pragma once

#include <memory>
#include <vector>

#include "models/check/summary.hpp"
#include "models/control/code.hpp"
#include "models/exec/observer.hpp"

namespace fiber::check {

/// Give it to a run of `program` as its `observers`. The run then throws KernelFault at the first finding.
class Checker : public exec::ObserverFactory {
 public:
  explicit Checker(const exec::Program& program);
  ~Checker() override;

  std::unique_ptr<exec::Observer> observe(const exec::Machine& machine, const exec::Cta& cta) override;

  [[nodiscard]] const Summary& summary() const { return summary_; }

 private:
  control::Code code_;
  /// One for each kind of check, holding what it knows of the program.
  std::vector<std::unique_ptr<exec::ObserverFactory>> kinds_;
  Summary summary_;
};

}  // namespace fiber::check
