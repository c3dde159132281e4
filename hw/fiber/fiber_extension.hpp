#pragma once

#include <memory>

#include "hw/core/subpartition.hpp"
#include "hw/fiber/remote_reads.hpp"

namespace fiber::hw {

struct FiberPorts {
  PerSubpartition<RemoteOperands::Ports> operands{};
  RemoteReads::Ports reads;
  PortOf<Bitmap>* bitmap = nullptr;
};

/// FIBER's units, attached at the points that Extension names. With `every_cycle` they are stepped when idle
/// too.
std::unique_ptr<Extension> make_fiber_extension(const config::Config& config, exec::Machine& machine,
                                                const Subpartitions& subpartitions, const FiberPorts& ports,
                                                Stats& stats, bool every_cycle);

}  // namespace fiber::hw
