// A sweep's outcomes, one for each of its points, as text, JSON and CSV.
#pragma once

#include <string>
#include <vector>

#include "tools/report/report.hpp"
#include "tools/sweep/results.hpp"
#include "tools/sweep/sweep.hpp"

namespace fiber::sweep {

/// `reused` of the outcomes were there before. The status is the highest of any point.
report::Report sweep_report(const Sweep& sweep, const std::vector<Outcome>& outcomes, const Results& results,
                            std::size_t reused);

/// It holds nothing that differs between a sweep that was resumed and one that was not.
std::string sweep_csv(const Sweep& sweep, const std::vector<Outcome>& outcomes);

/// What follows the first `=`.
inline std::string value_in(const std::string& setting) { return setting.substr(setting.find('=') + 1); }

}  // namespace fiber::sweep
