// Goes through a plan's steps one after another, with queues for links. It knows nothing of slots or bits.
#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>

#include "models/base/lanes.hpp"
#include "tb/fuzz/plan.hpp"

namespace fiber::fuzz {
namespace {

/// Words[i][lane]: a weft's values, or an element.
using Vectors = std::vector<Lanes>;
/// The elements of all shares of a slot.
using Item = std::vector<Vectors>;

unsigned pick(const Vectors& values, unsigned limit) { return (values[0][0] >> 8) % limit; }

unsigned start_of(const Walk& walk, unsigned index, const Vectors& values, unsigned elements) {
  if (walk.start == Walk::Start::kData) return pick(values, elements);
  return walk.start == Walk::Start::kIndex ? index : 0;
}

void compute(const Step& step, const Words& in, Vectors& values) {
  const Vectors before = values;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    std::uint32_t& first = values.front()[lane];
    std::uint32_t& last = values.back()[lane];
    switch (step.kind) {
      case Step::Kind::kLoad: last += in[(first + step.salt) % kInputWords]; break;
      case Step::Kind::kBranch:
        (first & 16) != 0 ? first += in[last % kInputWords] : last = (last ^ step.salt) * 9;
        break;
      case Step::Kind::kLoop:
        for (unsigned n = first >> 30; n != 0; --n) last = last * 7 + step.salt;
        break;
      case Step::Kind::kShuffle: first = first * 3 + before.back()[lane ^ step.salt % kLanes]; break;
      default: first ^= pick(before, 2) * in[(step.salt + lane) % kInputWords];
    }
  }
}

/// mma.sync.m16n8k32 on signed bytes, with the first four values as the accumulator.
void multiply(const Vectors& a, const Vectors& b, Vectors& values) {
  const auto byte = [](std::uint32_t word, unsigned k) {
    return static_cast<std::int8_t>(word >> 8 * (k % 4));
  };
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned row = lane / 4 + 8 * (i / 2);
      const unsigned column = 2 * (lane % 4) + i % 2;
      for (unsigned k = 0; k < 32; ++k) {
        values[i][lane] += byte(a[row / 8 + 2 * (k / 16)][4 * (row % 8) + k % 16 / 4], k) *
                           byte(b[k / 16][4 * column + k % 16 / 4], k);
      }
    }
  }
}

std::uint32_t combine(Use use, std::uint32_t sum, std::uint32_t word) {
  constexpr std::uint32_t kGpuNan = 0x7fff'ffff;
  const float product = std::bit_cast<float>(word) * 1.5F;
  switch (use) {
    case Use::kXor: return std::rotl(sum, 5) ^ word;
    case Use::kFloat:
      return sum * 3 + (std::isnan(product) ? kGpuNan : std::bit_cast<std::uint32_t>(product));
    case Use::kDivergent: return (sum & 4) != 0 ? sum * 3 + word : sum + (word >> 3);
    default: return sum * 3 + word;
  }
}

void use(const Link& link, const Vectors& element, Vectors& values) {
  if (link.use == Use::kMatrix) {
    const Vectors before = values;
    return link.words == 4 ? multiply(element, before, values) : multiply(before, element, values);
  }
  for (unsigned i = 0; i < link.words; ++i) {
    Lanes& sum = values[i % values.size()];
    for (unsigned lane = 0; lane < kLanes; ++lane) sum[lane] = combine(link.use, sum[lane], element[i][lane]);
  }
}

Vectors element_of(const Link& link, const Vectors& values, unsigned number, bool more) {
  Vectors element(link.words);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned i = 0; i < link.words; ++i)
      element[i][lane] = values[i % values.size()][lane] * (2 * number + 3) + i;
    if (link.bursts) element[0][lane] = (element[0][lane] & ~1U) | (more ? 1 : 0);
  }
  return element;
}

class SceneRun {
 public:
  SceneRun(const Plan& plan, const Scene& scene, std::vector<Vectors>& values)
      : plan_(plan), scene_(scene), values_(values), queues_(scene.links.size()) {}

  void run() {
    for_each_ring(&Link::ahead, [&](unsigned link, unsigned ring) { send(link, ring, false); });
    for (unsigned round = 0; round < rounds(); ++round) {
      for (const Step& step : scene_.steps) {
        if (!step.conditional || plan_.input[step.salt + round] % 2 != 0) take(step);
      }
    }
    for_each_ring(&Link::ahead, [&](unsigned link, unsigned ring) { receive(link, ring); });
  }

 private:
  [[nodiscard]] unsigned rounds() const {
    if (scene_.rounds_from == Scene::Rounds::kData) return plan_.input[scene_.rounds] % (kMaxRounds + 1);
    return scene_.rounds_from == Scene::Rounds::kParameter ? plan_.rounds : scene_.rounds;
  }

  [[nodiscard]] unsigned rings(const Link& link) const {
    return scene_.roles[link.from].wefts / scene_.shares(link);
  }

  template <class Act>
  void for_each_ring(unsigned Link::*times, Act act) {
    for (unsigned link = 0; link < scene_.links.size(); ++link) {
      const unsigned count = rings(scene_.links[link]);
      for (unsigned i = 0; i < scene_.links[link].*times * count; ++i) act(link, i % count);
    }
  }

  void take(const Step& step) {
    if (step.kind != Step::Kind::kTransfer) {
      const Role& role = scene_.roles[step.subject];
      for (unsigned i = 0; i < role.wefts; ++i) compute(step, plan_.input, values_[role.first + i]);
      return;
    }
    const Link& link = scene_.links[step.subject];
    std::vector<unsigned> items(rings(link), 1);
    for (unsigned ring = 0; ring < items.size(); ++ring) {
      if (link.bursts) items[ring] += pick(values_[writer_of(link, ring)], kMaxBurst);
      for (unsigned left = items[ring]; left > 0; --left) send(step.subject, ring, left > 1);
    }
    for (unsigned ring = 0; ring < items.size(); ++ring) {
      for (unsigned left = items[ring]; left > 0; --left) receive(step.subject, ring);
    }
  }

  /// The weft that fills that share of a slot, or that ring of an array.
  [[nodiscard]] unsigned writer_of(const Link& link, unsigned share) const {
    const Role& role = scene_.roles[link.from];
    return role.first + (share + role.wefts - link.rotation) % role.wefts;
  }

  void send(unsigned number, unsigned ring, bool more) {
    const Link& link = scene_.links[number];
    Item& item = queues_[number].emplace_back();
    for (unsigned share = 0; share < scene_.shares(link); ++share) {
      Vectors& values = values_[writer_of(link, ring + share)];
      for (unsigned i = 0; i < link.share_elements(); ++i) item.push_back(element_of(link, values, i, more));
      for (std::uint32_t& value : values[0]) value = value * 5 + 1;
    }
  }

  /// Rings are served in the same order by `send` and by this, so one queue does for all of a link's.
  void receive(unsigned number, unsigned ring) {
    const Link& link = scene_.links[number];
    const Role& role = scene_.roles[link.to];
    Item item = std::move(queues_[number].front());
    queues_[number].pop_front();
    if (link.protocol == Protocol::kStages) swap_neighbouring_lanes(item);
    for (unsigned index = ring; index < role.wefts; index += rings(link)) {
      Vectors& values = values_[role.first + index];
      const unsigned start = start_of(link.reading, index, values, item.size());
      for (unsigned i = 0; i < link.reading.count; ++i) use(link, item[(start + i) % item.size()], values);
    }
  }

  static void swap_neighbouring_lanes(Item& item) {
    for (Vectors& element : item) {
      for (Lanes& word : element) {
        for (unsigned lane = 0; lane < kLanes; lane += 2) std::swap(word[lane], word[lane + 1]);
      }
    }
  }

  const Plan& plan_;
  const Scene& scene_;
  std::vector<Vectors>& values_;  ///< by weft
  std::vector<std::deque<Item>> queues_;
};

Vectors first_values(const Lanes& seed, unsigned count) {
  Vectors values(count);
  for (unsigned i = 0; i < count; ++i) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      values[i][lane] = (seed[lane] >> i) + seed[lane] * (2 * i + 2);
  }
  return values;
}

Lanes digest(const Vectors& values) {
  Lanes hash{};
  for (const Lanes& value : values) {
    for (unsigned lane = 0; lane < kLanes; ++lane) hash[lane] = hash[lane] * 31 + value[lane];
  }
  return hash;
}

/// One value for each fiber, as the kernel loads it when it keeps none.
Vectors loaded(const Plan& plan, unsigned wefts) {
  Vectors kept(wefts);
  for (unsigned id = 0; id < wefts * kLanes; ++id)
    kept[id / kLanes][id % kLanes] = plan.input[id % kInputWords] + id;
  return kept;
}

}  // namespace

Words expected_output(const Plan& plan) {
  Words out;
  Vectors kept = loaded(plan, plan.launch_wefts);
  std::vector<Vectors> stashes;
  for (const Scene& scene : plan.scenes) {
    if (!scene.keeps) kept = loaded(plan, scene.wefts);
    std::vector<Vectors> values(scene.wefts);
    for (const Role& role : scene.roles) {
      for (unsigned index = 0; index < role.wefts; ++index) {
        Lanes seed = kept[role.first + index];
        if (role.fetches_stash) {
          const Vectors& stash = stashes[*role.fetches_stash];
          std::ranges::transform(seed, stash[(index + 1) % stash.size()], seed.begin(), std::bit_xor{});
        }
        values[role.first + index] = first_values(seed, role.values);
      }
    }
    SceneRun(plan, scene, values).run();
    for (unsigned weft = 0; weft < scene.wefts; ++weft) {
      if (!values[weft].empty()) kept[weft] = digest(values[weft]);
      out.insert(out.end(), kept[weft].begin(), kept[weft].end());
    }
    const Role stasher = scene.stasher ? scene.roles[*scene.stasher] : Role{.wefts = 0};
    stashes.emplace_back(kept.begin() + stasher.first, kept.begin() + stasher.first + stasher.wefts);
  }
  return out;
}

}  // namespace fiber::fuzz
