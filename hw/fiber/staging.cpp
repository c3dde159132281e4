#include "hw/fiber/staging.hpp"

namespace fiber::hw {

std::uint32_t StagingModel::book(const Staging::In& in) {
  int wanted = 0;
  for (const Staging::Run& run : in.book) wanted += run.count;
  if (wanted > std::popcount(free_)) return 0;

  const std::uint32_t free_before = free_;
  for (const Staging::Run& run : in.book) {
    for (unsigned i = 0; i < run.count; ++i) {
      unrequested_.push({.valid = true,
                         .address = static_cast<RegisterAddress>(run.address + i),
                         .entry = static_cast<std::uint8_t>(std::countr_zero(free_))});
      free_ &= free_ - 1;
    }
  }
  return free_before & ~free_;
}

void StagingModel::show_state(const State::In& /*in*/, Staging::Out& out) const {
  out.request = unrequested_.empty() ? Staging::Request{} : unrequested_.front();
  out.ready = ready_;
}

void StagingModel::step(const Staging::In& in, Staging::Out& out) {
  show_state({}, out);
  out.read_data = in.read ? &data_[in.read_entry] : nullptr;
  out.booked = book(in);

  if (in.granted) unrequested_.pop();
  if (in.fill.valid) {
    data_[in.fill.entry] = *in.fill.data;
    ready_ |= 1U << in.fill.entry;
  }
  ready_ &= ~in.release;
  free_ |= in.release;
}

}  // namespace fiber::hw
