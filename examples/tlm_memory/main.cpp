// tlm_memory [LAUNCH [KEY=VALUE...]]: one kernel on three SMs, each with a memory of another latency.
#include <cinttypes>
#include <cstdio>
#include <fiber/sm.hpp>
#include <list>
#include <string>

#include "memory.hpp"
#include "protocol_checker.hpp"

namespace tlm_memory {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

/// sm ──▶ checker ──▶ memory
class Platform : public sc_core::sc_module {
 public:
  Platform(const sc_core::sc_module_name& name, fiber::embed::Launch launch, unsigned latency_ns)
      : sc_module(name),
        latency_ns_(latency_ns),
        launch_(std::move(launch)),
        storage_(launch_),
        sm_("sm", launch_),
        memory_("memory", storage_, sc_time(1, SC_NS), sc_time(latency_ns, SC_NS)) {
    sm_.memory.bind(checker_.from_initiator);
    checker_.to_target.bind(memory_.socket);
  }

  /// Prints its row, and returns whether every check held.
  bool report() {
    std::uint64_t wrong = 0;
    const auto mismatches = launch_.mismatches();
    for (const auto& [buffer, elements] : mismatches) wrong += elements;
    const char* outputs = wrong == 0 ? "match" : "DIFFER";
    const bool same = storage_.differences_from(launch_) == 0;
    const auto violations = checker_.violations();
    std::printf("%7u ns %9" PRIu64 " %13" PRIu64 " %9s %14s %11zu\n", latency_ns_, sm_.result().cycles,
                checker_.completed(), mismatches.empty() ? "no expect" : outputs, same ? "same" : "DIFFERS",
                violations.size());
    for (const auto& [rule, time] : violations)
      std::printf("  at %s: %s\n", time.to_string().c_str(), rule.c_str());
    return wrong == 0 && same && violations.empty();
  }

 private:
  unsigned latency_ns_;
  fiber::embed::Launch launch_;
  Storage storage_;
  fiber::embed::Sm sm_;
  ProtocolChecker checker_{"checker"};
  Memory memory_;
};

bool run(const std::string& launch, const fiber::embed::Options& options) {
  // SystemC elaborates once, so the platforms run side by side.
  std::list<Platform> platforms;
  for (const unsigned latency_ns : {100, 400, 1600}) {
    platforms.emplace_back(sc_core::sc_gen_unique_name("platform"), fiber::embed::Launch(launch, options),
                           latency_ns);
  }
  sc_core::sc_start();

  std::puts("   latency    cycles  transactions   outputs  memory's copy  violations");
  bool passed = true;
  for (Platform& platform : platforms) passed &= platform.report();
  return passed;
}

}  // namespace
}  // namespace tlm_memory

int sc_main(int argc, char* argv[]) {
  fiber::embed::Options options;
  for (int i = 2; i < argc; ++i) options.overrides.emplace_back(argv[i]);
  try {
    return tlm_memory::run(argc > 1 ? argv[1] : "w4a16-a100-fiber", options) ? 0 : 1;
  } catch (const fiber::embed::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(error.kind());
  }
}
