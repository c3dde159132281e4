#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tools/compiler/include/fiber/marks.h"
#include "tools/compiler/known_values.hpp"
#include "tools/compiler/passes.hpp"
#include "tools/compiler/uniform_copies.hpp"

namespace fiber::compiler {
namespace {

using marks::Kind;

constexpr unsigned kRegisterBytes = 4;
constexpr unsigned kViewBytesLog2 = 4;  ///< a view is a multiple of four registers
constexpr unsigned kBitBlock = 32;
constexpr unsigned kBitBlockBytesLog2 = 7;
constexpr unsigned kDestinations = 256;  ///< a V destination is below this

struct Mark {
  Kind kind = Kind::kPool;
  Sum argument;
};

std::optional<Mark> mark_of(const Op& op, const KnownValues& values) {
  if (op.opcode() != "LDS" && op.opcode() != "STS") return std::nullopt;
  Sum address = values.sum_of(op, op.opcode() == "LDS" ? 1 : 0);
  // nvcc may have added the mark's address to an index. There it does no harm, since views wrap round.
  std::uint32_t constant = address.constant;
  for (const Sum::Term& term : address.terms) constant += values.constant_within(term);
  const unsigned kind = (constant - marks::kFirstAddress) / marks::kSpan;
  if (kind >= marks::kKinds) return std::nullopt;
  address.constant -= marks::kFirstAddress + kind * marks::kSpan + marks::kSpan / 2;
  return Mark{static_cast<Kind>(kind), std::move(address)};
}

/// Replaces each block's instructions with what `lower(block, ops)` gives for all of them.
template <class Lower>
void rewrite_blocks(Function& function, Lower lower) {
  std::vector<std::vector<Op>> lowered;
  for (Block& block : function.blocks) lowered.push_back(lower(block));
  for (unsigned b = 0; b < lowered.size(); ++b) function.blocks[b].ops = std::move(lowered[b]);
}

std::optional<Op> lowered_query(const Op& op, Kind kind, const OpMaker& make) {
  const auto read = [&](const char* name) {
    return make("S2R", {op.operand(0), name_operand(name)}, op.text().guard);
  };
  switch (kind) {
    case Kind::kZero: return make("MOV", {op.operand(0), vector_register(isa::kRZ)}, op.text().guard);
    case Kind::kWeftId: return read("SR_WEFTID");
    case Kind::kFiberId: return read("SR_FIBERID");
    case Kind::kFiberCount: return read("SR_FIBERCOUNT");
    default: return std::nullopt;
  }
}

/// Every pool address is computed from a kZero mark. One that is not recognised must not pass for shared
/// memory.
void refuse_lost_marks(const Function& function, const KnownValues& values, BitSet derived) {
  const auto reads_derived = [&](const Op& op) {
    return std::ranges::any_of(op.reads(), [&](Register reg) { return derived.contains(reg); });
  };
  const auto addresses_derived = [&](const Op& op) {
    return (op.opcode() == "LDS" || op.opcode() == "STS") &&
           std::ranges::any_of(op.runs(), [&](const Run& run) {
             return run.operand != Run::kGuard &&
                    op.operand(run.operand).kind == isa::OperandKind::kAddress &&
                    derived.contains(run.first());
           });
  };
  for (std::size_t known = 0; known != derived.members().size();) {
    known = derived.members().size();
    for (const Block& block : function.blocks) {
      for (const Op& op : block.ops) {
        if (!reads_derived(op)) continue;
        if (op.pure()) {
          for (const Register reg : op.writes()) derived.insert(reg);
        } else if (addresses_derived(op) && !mark_of(op, values)) {
          throw InputError(op.place(),
                           "the compiler cannot follow this address in the pool\n  hint: index the pool's "
                           "arrays; do not store or choose between pointers into it");
        }
      }
    }
  }
}

/// These go first, since pool addresses are made from them. Returns the registers of the kZero marks.
BitSet lower_queries(Function& function) {
  BitSet zeros(function.register_count());
  const KnownValues values(function);
  rewrite_blocks(function, [&](const Block& block) {
    std::vector<Op> ops;
    for (const Op& op : block.ops) {
      const std::optional<Mark> mark = mark_of(op, values);
      ops.push_back(mark ? lowered_query(op, mark->kind, function.maker_for(op)).value_or(op) : op);
      ops.back().set_kills(op.kills());
      if (mark && mark->kind == Kind::kZero) zeros.insert(op.operand(0).index);
    }
    return ops;
  });
  return zeros;
}

/// A pool register, as a view that is known at run time and a number that is known now.
struct PoolAddress {
  std::vector<Sum::Term> terms;
  unsigned offset = 0;
};

class MarkLowering {
 public:
  explicit MarkLowering(Function& function) : function_(function), values_(function), copies_(function) {}

  unsigned run() {
    rewrite_blocks(function_, [&](Block& block) { return lowered(block); });
    copies_.insert();
    return layout_ ? layout_->bytes / kRegisterBytes : 0;
  }

 private:
  struct Layout {
    unsigned bytes = 0;
    std::uint32_t hash = 0;
    unsigned line = 0;
  };

  std::vector<Op> lowered(Block& block) {
    ops_.clear();
    view_.reset();
    for (const Op& op : block.ops) {
      if (const std::optional<Mark> mark = mark_of(op, values_)) {
        lower(op, *mark, block);
      } else {
        ops_.push_back(op);
      }
      const auto changes = [&](const Sum::Term& term) { return op.writes(term.reg); };
      if (view_ && std::ranges::any_of(view_->terms, changes)) view_.reset();
    }
    return ops_;
  }

  void lower(const Op& op, const Mark& mark, Block& block) {
    switch (mark.kind) {
      case Kind::kPool: return lower_access(op, mark);
      case Kind::kWaitFull: return lower_bits(op, mark, "DEPBAR.WAIT.FULL");
      case Kind::kTakeFull: return lower_bits(op, mark, "DEPBAR.WAIT.FULL.TAKE");
      case Kind::kWaitEmpty: return lower_bits(op, mark, "DEPBAR.WAIT.EMPTY");
      case Kind::kTakeEmpty: return lower_bits(op, mark, "DEPBAR.WAIT.EMPTY.TAKE");
      case Kind::kSetFull: return lower_bits(op, mark, "DEPBAR.SET.FULL");
      case Kind::kSetEmpty: return lower_bits(op, mark, "DEPBAR.SET.EMPTY");
      case Kind::kSetFiberNum: return lower_setfibernum(op);
      case Kind::kRole: return note_role(op, mark, block);
      default: return note_layout(op, mark);
    }
  }

  [[nodiscard]] std::uint32_t stored_constant(const Op& op, const Mark& mark = {}) const {
    const Sum stored = values_.sum_of(op, 1);
    if (!stored.terms.empty() || !mark.argument.terms.empty()) {
      throw InputError(op.place(),
                       "nvcc merged this call to fiber.cuh with another, so that its constant is lost");
    }
    return stored.constant;
  }

  void lower_setfibernum(const Op& op) {
    ops_.push_back(function_.maker_for(op)("SETFIBERNUM", {immediate(stored_constant(op))}, op.text().guard));
    view_.reset();
  }

  void note_role(const Op& op, const Mark& mark, Block& block) const {
    // Under a guard, nvcc has turned the role's branch into predicates, and all wefts run its instructions.
    if (op.guarded()) return;
    block.role = Role{mark.argument.constant / kRegisterBytes, stored_constant(op, mark), op.text().source};
  }

  void note_layout(const Op& op, const Mark& mark) {
    const Layout layout{mark.argument.constant, stored_constant(op, mark), op.place().line};
    if (layout_ && layout_->hash != layout.hash) {
      throw InputError(op.place(),
                       fmt::format("this pool has another type than the one at line {}\n  hint: a kernel "
                                   "has one pool; make both members of one struct",
                                   layout_->line));
    }
    layout_ = layout;
  }

  [[nodiscard]] PoolAddress address_of(const Op& op, const Mark& mark) const {
    std::uint32_t bytes = mark.argument.constant;
    for (const Sum::Term& term : mark.argument.terms) {
      const LowBits bits = values_.low_bits(term);
      if (bits.count < kViewBytesLog2) {
        throw InputError(
            op.place(),
            "a pool index that is known only at run time must step by a multiple of 4 registers\n"
            "  hint: unroll the loop, or pad the array's elements to 16 bytes");
      }
      bytes += bits.value % (1U << kViewBytesLog2);
    }
    return {mark.argument.terms, bytes / kRegisterBytes % kVectorRegisters};
  }

  /// Sets the view unless it serves already. Returns the address's V number, which is below `limit`.
  unsigned enter_view(const Op& op, const PoolAddress& address, unsigned limit) {
    const auto number = [&] { return (address.offset - view_->offset) % kVectorRegisters; };
    if (view_ && view_->terms == address.terms && number() < limit) return number();
    view_ = {address.terms, address.offset / limit * limit};
    const OpMaker make = function_.maker_for(op);
    const isa::OperandText zero = uniform_register(isa::kURZ);
    std::vector<isa::OperandText> parts;
    for (const Sum::Term& term : address.terms) parts.push_back(uniform_register(copies_.view_of(term, op)));
    isa::OperandText view = parts.empty() ? immediate(view_->offset) : parts.front();
    if (parts.size() > 1 || (!parts.empty() && view_->offset != 0)) {
      constexpr unsigned kAnd = 0xc0;
      const isa::OperandText sum = uniform_register(function_.add_tuple(File::kUniform));
      view = uniform_register(function_.add_tuple(File::kUniform));
      ops_.push_back(
          make("UIADD3", {sum, parts[0], immediate(view_->offset), parts.size() > 1 ? parts[1] : zero}));
      ops_.push_back(make("ULOP3.LUT", {view, sum, immediate(kVectorRegisters - 1), zero, immediate(kAnd),
                                        uniform_predicate(isa::kPT, true)}));
    }
    ops_.push_back(make("SETVIEW", {view}));
    return number();
  }

  void lower_access(const Op& op, const Mark& mark) {
    const bool writes = op.opcode() == "STS";
    const unsigned data = op.operand(writes ? 1 : 0).index;
    const unsigned width = op.has("128") ? 4 : op.has("64") ? 2 : 1;
    // A wide access is aligned, so one view reaches all of it.
    const unsigned first = enter_view(op, address_of(op, mark), writes ? kDestinations : kVectorRegisters);
    for (unsigned i = 0; i < width && (writes || data != isa::kRZ); ++i) {
      std::vector operands{vector_register(data == isa::kRZ ? data : data + i), shared_register(first + i)};
      if (writes) std::ranges::reverse(operands);
      ops_.push_back(function_.maker_for(op)("MOV", operands, op.text().guard));
      ops_.back().set_kills(op.kills());
    }
  }

  void refuse_two_blocks(const Op& op, const Mark& mark, std::uint32_t mask) const {
    LowBits bytes{32, mark.argument.constant};
    for (const Sum::Term& term : mark.argument.terms) bytes = bytes + values_.low_bits(term);
    // With fewer bits known, this is the best case, and the model faults on a worse one.
    const unsigned first = bytes.value % (1U << kBitBlockBytesLog2) / kRegisterBytes;
    if (mask == 0) throw InputError(op.place(), "this mask names no register");
    if (bytes.count >= kBitBlockBytesLog2 &&
        (first + std::countr_zero(mask)) / kBitBlock != (first + std::bit_width(mask) - 1) / kBitBlock) {
      throw InputError(op.place(),
                       "the registers of one wait or set must lie within an aligned block of 32\n"
                       "  hint: reorder or pad the pool's members");
    }
  }

  void lower_bits(const Op& op, const Mark& mark, std::string_view mnemonic) {
    const Sum stored = values_.sum_of(op, 1);
    if (stored.terms.empty()) refuse_two_blocks(op, mark, stored.constant);
    // nvcc may have copied the mask from a uniform register only to store it.
    const Register source =
        stored.terms.size() == 1 && stored.constant == 0 ? stored.terms[0].reg : op.operand(1).index;
    const isa::OperandText mask =
        stored.terms.empty() ? immediate(stored.constant) : uniform_register(copies_.value_of(source, op));
    const unsigned number = enter_view(op, address_of(op, mark), kVectorRegisters);
    ops_.push_back(function_.maker_for(op)(mnemonic, {shared_register(number), mask}, op.text().guard));
  }

  Function& function_;
  KnownValues values_;
  UniformCopies copies_;
  std::vector<Op> ops_;              ///< of the block at hand
  std::optional<PoolAddress> view_;  ///< as set earlier in that block
  std::optional<Layout> layout_;
};

/// A guarded SETFIBERNUM gets a branch round it, so that the block after it belongs to the new phase alone.
void split_at_setfibernum(Function& function) {
  std::vector<Block> blocks;
  for (Block& block : function.blocks) {
    blocks.push_back({.label = block.label, .role = block.role});
    for (Op& op : block.ops) {
      if (op.op_class() != isa::OpClass::kSetFiberNum) {
        blocks.back().ops.push_back(std::move(op));
        continue;
      }
      const OpMaker make = function.maker_for(op);
      std::string skip;
      if (op.guarded()) {
        skip = fmt::format(".L_same_fibers_{}", blocks.size());
        isa::OperandText guard = *op.text().guard;
        guard.invert = !guard.invert;
        blocks.back().ops.push_back(make("BRA", {label_operand(skip)}, guard));
        blocks.emplace_back();
      }
      blocks.back().ops.push_back(make("SETFIBERNUM", {op.operand(0)}));
      blocks.emplace_back();
      blocks.push_back({.label = skip});
    }
  }
  function.blocks = std::move(blocks);
  function.connect();
}

}  // namespace

unsigned lower_marks(Function& function) {
  const BitSet zeros = lower_queries(function);
  refuse_lost_marks(function, KnownValues(function), zeros);
  const unsigned pool_registers = MarkLowering(function).run();
  split_at_setfibernum(function);
  return pool_registers;
}

}  // namespace fiber::compiler
