// Nobody waits for the answer of a circuit that only follows. So its unit's cycles are kept, and run in
// batches on another thread, in their order, while the SM goes on.
#pragma once

#include <array>
#include <cstring>
#include <future>
#include <utility>
#include <vector>

#include "tb/cosim/cycle_of.hpp"

namespace fiber::cosim {

class AnyBacklog {
 public:
  virtual ~AnyBacklog() = default;

  /// Returns once every cycle so far has been compared.
  virtual void catch_up() = 0;
};

template <class Contract>
class Backlog final : public AnyBacklog {
 public:
  explicit Backlog(typename Contract::Params params) : params_(params) {
    for (Batch* batch : {&filling_, &running_}) batch->entries.reserve(kBatchEntries);
  }

  [[gnu::flatten]] void add(Instance& instance, const typename Contract::In& in,
                            const typename Contract::Out& out) {
    Entry*& last = filling_.last_without_data.at(instance.index());
    if (last != nullptr && has_same_bytes(last->in, in) && has_same_bytes(last->out, out)) {
      ++last->cycles;
      return;
    }
    Entry& entry = filling_.entries.emplace_back(&instance, in, out);
    const std::size_t kept_before = filling_.data.size();
    DataKeeper inputs(filling_.data, DontCares::kWrite);
    list_signals(inputs, params_, entry.in);
    DataKeeper outputs(filling_.data, DontCares::kLeave);
    list_signals(outputs, params_, entry.out);
    last = filling_.data.size() == kept_before ? &entry : nullptr;
    if (filling_.entries.size() == kBatchEntries) hand_over();
  }

  void catch_up() override {
    hand_over();
    worker_.get();
  }

 private:
  /// Enough to pay for a thread, and few enough to stay in the caches.
  static constexpr std::size_t kBatchEntries = 4096;

  struct Entry {
    Entry(Instance* unit, const typename Contract::In& inputs, const typename Contract::Out& outputs)
        : instance(unit), in(inputs), out(outputs) {}

    Instance* instance;
    typename Contract::In in;
    typename Contract::Out out;
    Cycle cycles = 1;  ///< in a row
  };
  struct Batch {
    std::vector<Entry> entries;
    DataStore data;
    /// By instance: its latest entry, if that points to no data, which might have changed since.
    std::array<Entry*, Contract::kInstances> last_without_data{};
  };

  /// Padding can only hide that two are equal, which costs an entry.
  template <class Record>
  static bool has_same_bytes(const Record& a, const Record& b) {
    return std::memcmp(&a, &b, sizeof(Record)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
  }

  [[gnu::noinline]] void hand_over() {
    if (worker_.valid()) worker_.get();
    std::swap(filling_, running_);
    filling_.entries.clear();
    filling_.data.start_over();
    filling_.last_without_data = {};
    worker_ = std::async(std::launch::async, [this] {
      for (const Entry& entry : running_.entries)
        entry.instance->follow(CycleOf<Contract>(params_, entry.in, entry.out), entry.cycles);
    });
  }

  typename Contract::Params params_;
  Batch filling_;
  Batch running_;
  std::future<void> worker_;  ///< last, since its destructor waits for the thread
};

}  // namespace fiber::cosim
