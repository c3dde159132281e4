#include "hw/fiber/tensor_buffers.hpp"

#include <bit>
#include <span>

namespace fiber::hw {

TensorBuffers::Entries TensorBuffers::push(const PerSubpartition<const exec::GroupMatrix*>& quarters,
                                           Cycle ready_at) {
  Product& product = products_.extend();
  product.b_address = quarters[0]->b_address.value_or(0);
  product.entries = {.b = quarters[0]->instruction->sources[1].width};
  product.ready_at = ready_at;
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    const std::optional<unsigned>& a = quarters[index]->a_address;
    const bool remote = a && subpartition_of(*a) != index;
    product.remote_a[index] = remote ? a : std::nullopt;
    if (remote) product.entries.a = kEntriesOfA;
  }
  for (std::vector<Lanes>& values : product.values) values.resize(product.entries.a + product.entries.b);
  return product.entries;
}

void TensorBuffers::use(Entries used, unsigned cycles, Cycle now) {
  filled_ -= used.a + used.b;
  for (unsigned i = 0; i < used.a; ++i) in_use_.push(now + 1);
  for (unsigned i = 1; i <= used.b; ++i) in_use_.push(now + divide_rounding_up(i * cycles, used.b));
}

exec::FetchedOperands TensorBuffers::fetched(unsigned subpartition) const {
  const Product& product = products_.front();
  const std::span<const Lanes> values = product.values[subpartition];
  return {values.first(product.remote_a[subpartition] ? product.entries.a : 0),
          values.last(product.entries.b)};
}

void TensorBuffers::pop() {
  products_.pop();
  --fetching_;
}

void TensorBuffers::ask_for_next() {
  const Product& product = products_[fetching_];
  ++unfilled_;
  requests_.entry = static_cast<std::uint8_t>((requests_.entry + 1) % entries_);
  requests_.together = position_ >= product.entries.a;
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    const std::optional<unsigned>& a = product.remote_a[index];
    if (!requests_.together && !a) continue;
    const unsigned address =
        requests_.together ? product.b_address + position_ - product.entries.a : a.value_or(0) + position_;
    requests_.address[index] = static_cast<RegisterAddress>(address % kVectorRegisters);
    if (subpartition_of(requests_.address[index]) != index) requests_.asking |= 1U << index;
  }
}

const TensorBuffers::Requests& TensorBuffers::requests(Cycle now) {
  if (requests_.asking != 0) return requests_;
  for (; fetching_ < products_.size() && position_ == products_[fetching_].values[0].size(); ++fetching_)
    position_ = 0;
  while (!in_use_.empty() && in_use_.front() <= now) in_use_.pop();
  const bool has_room = unfilled_ + filled_ + in_use_.size() < entries_;
  if (has_room && fetching_ < products_.size() && now >= products_[fetching_].ready_at) ask_for_next();
  return requests_;
}

void TensorBuffers::send(unsigned granted) {
  Product& product = products_[fetching_];
  for_each_bit(granted, [&](unsigned index) { transfers_[index].push({&product.values[index][position_]}); });
  requests_.asking &= ~granted;
  if (requests_.asking != 0) return;
  const auto receiver = static_cast<unsigned>(std::countr_zero(granted));
  Transfer& last = transfers_[receiver].back();
  last.fills_entry = true;
  // The tensor core beside B's bank takes the same read by the local path, and waits for the other three.
  if (requests_.together)
    last.also_to = &product.values[subpartition_of(requests_.address[receiver])][position_];
  ++position_;
}

void TensorBuffers::end_cycle(unsigned granted, const Crossbar::Out& delivered) {
  if (granted != 0) send(granted);
  for (unsigned index = 0; index < kSubpartitions; ++index) {
    const Crossbar::Delivery& delivery = delivered.delivery[index];
    if (!delivery.valid) continue;
    const Transfer& transfer = transfers_[index].front();
    *transfer.to = *delivery.data;
    if (transfer.also_to != nullptr) *transfer.also_to = *delivery.data;
    if (transfer.fills_entry) {
      --unfilled_;
      ++filled_;
    }
    transfers_[index].pop();
  }
}

}  // namespace fiber::hw
