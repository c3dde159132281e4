// What FIBER adds to one SM, from its units' measurements (docs/cost.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/config/config.hpp"
#include "tools/ppa/measure.hpp"

namespace fiber::ppa {

/// Debian's qflow-tech-osu018: 180 nm, the finest that it offers.
inline constexpr const char* kDefaultLiberty = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";

/// What a library's figures are divided by.
struct Scaling {
  double area = 1;
  double delay = 1;
  double energy = 1;
  double leakage = 1;
};

/// OSU018 over ASAP7; docs/cost.md says of which circuits.
inline constexpr Scaling kDefaultScaling{.area = 387, .delay = 5.5, .energy = 239, .leakage = 0.34};

/// For all instances in an SM.
struct Figures {
  double area_um2 = 0;
  double power_mw = 0;
  std::optional<double> fmax_mhz;  ///< of the slowest; none for storage without RTL
};

struct UnitCost {
  std::string name;
  unsigned instances = 0;
  bool in_paper_scope = false;
  bool replaced = false;
  Measurement measured;  ///< one instance, not scaled
  Figures figures;
};

/// State that has no RTL, priced as flip-flops.
struct StorageCost {
  std::string name;
  unsigned entries = 0;
  unsigned bits_each = 0;
  Figures figures;
};

struct Cost {
  std::string library;
  std::optional<Scaling> scaling;
  unsigned clock_mhz = 0;  ///< at which power is stated
  std::vector<UnitCost> units;
  std::vector<StorageCost> storage;
  Figures paper_scope;
  Figures full_cost;
};

/// Without those that serve only remote reads, if sharing stays inside a subpartition.
std::vector<cosim::RtlUnit> needed_units(const config::Config& config, std::vector<cosim::RtlUnit> units);

/// There is a measurement for each of `units`. `storage_sample` is of a design that holds only flip-flops.
Cost add_up(const config::Config& config, const std::vector<cosim::RtlUnit>& units,
            const std::vector<Measurement>& measurements, const Measurement& storage_sample,
            std::optional<Scaling> scaling);

/// Measures and adds up. With no library in `options`, it takes the default one and scales to 7 nm.
Cost cost_of(const config::Config& config, const std::vector<cosim::RtlUnit>& units, MeasureOptions options);

}  // namespace fiber::ppa
