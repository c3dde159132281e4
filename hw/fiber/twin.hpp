// The point at which a second implementation of a unit, its RTL, is attached to the SM.
#pragma once

#include <memory>

#include "hw/fiber/contracts.hpp"

namespace fiber::hw {

template <class Contract>
class Twin {
 public:
  virtual ~Twin() = default;

  /// Called once in every cycle from 0 on, with what the model was given and what it answered.
  virtual void follow(const typename Contract::In& in, const typename Contract::Out& model) = 0;
};

/// Makes a twin for each instance of each unit. The contract is passed only to choose the overload.
class TwinFactory {
 public:
  virtual ~TwinFactory() = default;

  virtual std::unique_ptr<Twin<Selector>> make(Selector contract, unsigned instance) = 0;
  virtual std::unique_ptr<Twin<Arbiter>> make(Arbiter contract, unsigned instance) = 0;
  virtual std::unique_ptr<Twin<Crossbar>> make(Crossbar contract, unsigned instance) = 0;
  virtual std::unique_ptr<Twin<Staging>> make(Staging contract, unsigned instance) = 0;
  virtual std::unique_ptr<Twin<Bitmap>> make(Bitmap contract, unsigned instance) = 0;
  virtual std::unique_ptr<Twin<WeftScheduler>> make(WeftScheduler contract, unsigned instance) = 0;
};

}  // namespace fiber::hw
