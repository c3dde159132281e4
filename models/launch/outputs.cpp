#include "models/launch/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "models/base/files.hpp"
#include "models/launch/npy.hpp"

namespace fiber::launch {
namespace {

/// How far `got` is outside the tolerance: above 0 for a mismatch.
long double excess(long double got, long double want, const Expectation& expect) {
  if (got == want || (std::isnan(got) && std::isnan(want))) return 0;
  if (!std::isfinite(got) || !std::isfinite(want)) return HUGE_VALL;
  return std::abs(got - want) - (expect.atol + expect.rtol * std::abs(want));
}

}  // namespace

Comparison compare(const Buffer& buffer, const Expectation& expect, std::span<const std::uint8_t> got) {
  if (expect.bytes.size() != got.size()) throw std::logic_error("run_references has not run " + expect.path);
  Comparison result{
      .buffer = buffer.name,
      .elements = element_count(buffer.shape),
      .bit_exact = std::equal(got.begin(), got.end(), expect.bytes.begin(), expect.bytes.end())};
  if (result.bit_exact) return result;
  long double worst = 0;
  for (std::uint64_t i = 0; i < result.elements; ++i) {
    const auto bytes_of = [&](std::span<const std::uint8_t> all) {
      return all.subspan(i * buffer.type.bytes, buffer.type.bytes);
    };
    if (std::ranges::equal(bytes_of(got), bytes_of(expect.bytes))) continue;
    const long double value = element(buffer.type, got, i);
    const long double wanted = element(buffer.type, expect.bytes, i);
    const long double outside = excess(value, wanted, expect);
    if (outside > 0) ++result.mismatches;
    if (outside <= worst) continue;
    worst = outside;
    result.worst = {coordinates_of(i, buffer.shape), value, wanted};
    if (!result.first) result.first = result.worst;
  }
  return result;
}

std::vector<Comparison> compare_outputs(const Launch& launch, const exec::GlobalMemory& memory) {
  std::vector<Comparison> comparisons;
  for (std::size_t i = 0; i < launch.buffers.size(); ++i) {
    const Buffer& buffer = launch.buffers[i];
    if (buffer.expect) comparisons.push_back(compare(buffer, *buffer.expect, memory.buffers()[i].bytes));
  }
  return comparisons;
}

std::string saved_path(const Buffer& buffer, const std::string& folder) {
  return folder + "/" + buffer.name + ".npy";
}

void save_buffers(const Launch& launch, const exec::GlobalMemory& memory, const std::string& folder) {
  make_folder(folder);
  for (std::size_t i = 0; i < launch.buffers.size(); ++i) {
    const Buffer& buffer = launch.buffers[i];
    write_npy(saved_path(buffer, folder), buffer.type, buffer.shape, memory.buffers()[i].bytes);
  }
}

}  // namespace fiber::launch
