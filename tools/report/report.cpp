#include "tools/report/report.hpp"

namespace fiber::report {

constexpr int kSchema = 1;

std::string_view version() { return FIBER_VERSION; }

Json new_report() { return Json().set("schema", kSchema).set("version", version()); }

}  // namespace fiber::report
