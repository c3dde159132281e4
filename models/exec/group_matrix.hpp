// The arithmetic of a warpgroup's matrix instructions, which happens some time after they issue.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/exec/machine.hpp"

namespace fiber::exec {

inline constexpr unsigned kWeftsPerGroup = 4;

/// Copies of a product's V operands, as they were when its tensor core fetched them. Either may be empty.
struct FetchedOperands {
  std::span<const Lanes> a;
  std::span<const Lanes> b;
};

/// Reads the operands that are not in `fetched` as they are now, and updates the weft's 16 rows of the
/// accumulator. Throws KernelFault.
void complete(const GroupMatrix& product, Machine& machine, Cta& cta, Weft& weft,
              const FetchedOperands& fetched = {});

/// Replaces `rows` with the addresses of the 16-byte rows of shared memory that the weft's quarter reads.
void shared_rows(const GroupMatrix& product, unsigned weft, std::vector<std::uint32_t>& rows);

/// For two wefts' quarters of one product. Throws KernelFault if B is in registers, and not the same ones.
void require_same_b(const Program& program, const Cta& cta, unsigned weft, const GroupMatrix& product,
                    unsigned other_weft, const GroupMatrix& other);

/// With every live weft at a SETFIBERNUM, and `products` by weft. Throws KernelFault if those of a warpgroup
/// differ, since a product that some have not issued would never drain.
void require_matched_products(const Program& program, const Cta& cta,
                              std::span<const std::uint64_t> products);

}  // namespace fiber::exec
