#include "tools/compiler/function.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "models/base/rounding.hpp"
#include "tools/compiler/jump_tables.hpp"

namespace fiber::compiler {
namespace {

bool ends_with(const Block& block, std::string_view opcode) {
  return !block.ops.empty() && block.ops.back().opcode() == opcode;
}

void refuse_computed_address(const Op& op) {
  const bool computed_call =
      op.opcode() == "CALL" && (op.has("ABS") || op.label() == nullptr || op.decoded().sources[0].width != 0);
  if (computed_call || op.opcode().starts_with("JM") || op.opcode() == "LEPC") {
    throw InputError(op.place(), "the compiler cannot follow a branch to a computed address");
  }
}

/// Each label becomes that of its block, and control bits start afresh.
std::vector<Block> split_into_blocks(const exec::Program& program, Function& function) {
  const std::vector<isa::Statement>& statements = program.text.statements;
  std::map<std::string, std::string> block_labels;
  for (const isa::Statement& statement : statements) {
    for (const std::string& label : statement.labels) block_labels[label] = statement.labels.back();
  }
  std::vector<Block> blocks(1);
  const JumpTables tables(program);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (!statements[i].labels.empty()) blocks.push_back({.label = statements[i].labels.back()});
    Op op(program.architecture, statements[i], program.instructions[i]);
    refuse_computed_address(op);
    if (op.opcode() == "NOP") continue;
    if (op.opcode().starts_with("BRX")) {
      std::ranges::move(tables.branches_for(op, i, function), std::back_inserter(blocks));
      continue;
    }
    // ptxas also uses CALL as a far branch, and then its label is no function's name.
    if (op.opcode() == "CALL" && op.label()->starts_with(".L")) {
      op = OpMaker(program.architecture, op.text().source)("BRA", {label_operand(*op.label())},
                                                           op.text().guard);
    }
    if (const std::string* label = op.label()) op.set_label(block_labels[*label]);
    blocks.back().ops.push_back(op);
    if (ends_block(op)) blocks.emplace_back();
  }
  return blocks;
}

std::map<std::string, unsigned> blocks_by_label(const std::vector<Block>& blocks) {
  std::map<std::string, unsigned> result;
  for (unsigned b = 0; b < blocks.size(); ++b) result[blocks[b].label] = b;
  return result;
}

}  // namespace

bool jumps(const Op& op) { return op.opcode() == "BRA" || op.opcode() == "CALL"; }

bool ends_block(const Op& op) {
  return jumps(op) || op.opcode() == "EXIT" || op.opcode() == "RET" ||
         op.op_class() == isa::OpClass::kSetFiberNum;
}

bool falls_through(const Op& op) {
  if (op.guarded()) return true;
  if (op.opcode() == "BRA")
    return op.text().operands.size() > 1 || op.has("DIV") || op.has("CONV") || op.has("U");
  return op.opcode() != "EXIT" && op.opcode() != "RET";
}

Function::Function(const exec::Program& program) : architecture_(program.architecture), place_{program.file} {
  blocks = split_into_blocks(program, *this);
  drop_unreachable_blocks();
  inline_calls();
  drop_unreachable_blocks();
}

void Function::connect() {
  const std::map<std::string, unsigned> labelled = blocks_by_label(blocks);
  for (Block& block : blocks) block.predecessors.clear();
  for (unsigned b = 0; b < blocks.size(); ++b) {
    Block& block = blocks[b];
    block.successors.clear();
    const Op* last = block.ops.empty() ? nullptr : &block.ops.back();
    if (b + 1 < blocks.size() && (last == nullptr || falls_through(*last))) block.successors.push_back(b + 1);
    if (last != nullptr && jumps(*last)) block.successors.push_back(labelled.at(*last->label()));
    for (const unsigned successor : block.successors) blocks[successor].predecessors.push_back(b);
  }
}

BitSet Function::reach(const std::vector<unsigned>& starts,
                       const std::function<bool(unsigned)>& stops) const {
  BitSet reached(blocks.size());
  for (std::vector<unsigned> pending = starts; !pending.empty();) {
    const unsigned b = pending.back();
    pending.pop_back();
    if (reached.contains(b)) continue;
    reached.insert(b);
    if (!stops(b)) pending.insert(pending.end(), blocks[b].successors.begin(), blocks[b].successors.end());
  }
  return reached;
}

void Function::drop_unreachable_blocks() {
  connect();
  // A BSSY names the block where its lanes meet, even if none gets there.
  const std::map<std::string, unsigned> labelled = blocks_by_label(blocks);
  std::vector<unsigned> starts{0};
  for (const Block& block : blocks) {
    for (const Op& op : block.ops) {
      if (op.opcode() == "BSSY") starts.push_back(labelled.at(*op.label()));
    }
  }
  std::vector<Block> kept;
  for (const unsigned b : reach(starts, [](unsigned) { return false; }).members()) {
    kept.push_back(std::move(blocks[b]));
  }
  blocks = std::move(kept);
  connect();
}

// A return address is a number in a register, which would be wrong once instructions have moved.
void Function::inline_calls() {
  for (unsigned b = 0, calls = 0; b < blocks.size(); ++b) {
    if (ends_with(blocks[b], "CALL")) inline_call(b, ++calls);
  }
}

/// Its own blocks, without those of the subroutines that it calls.
std::vector<unsigned> Function::subroutine_of(unsigned caller) const {
  const unsigned entry = blocks[caller].successors.back();
  const auto calls = [&](unsigned b) { return ends_with(blocks[b], "CALL"); };
  for (const unsigned b : reach({entry}, [](unsigned) { return false; }).members()) {
    if (calls(b) && blocks[b].successors.back() == entry) {
      throw InputError(blocks[b].ops.back().place(), "the compiler inlines all calls, and this one recurs");
    }
  }
  BitSet body(blocks.size());
  for (std::vector<unsigned> starts{entry}; body.insert_all(reach(starts, calls));) {
    for (const unsigned b : body.members()) {
      if (calls(b)) starts.push_back(b + 1);
    }
  }
  return body.members();
}

void Function::inline_call(unsigned caller, unsigned serial) {
  const Op call = blocks[caller].ops.back();
  const OpMaker make = maker_for(call);
  const std::vector<unsigned> body = subroutine_of(caller);
  std::string& resume = blocks.at(caller + 1).label;
  if (resume.empty()) resume = fmt::format(".L_return_{}", serial);
  const isa::OperandText back = label_operand(resume);
  std::map<std::string, std::string> copies{{"", ""}};
  for (const unsigned b : body) copies.try_emplace(blocks[b].label, fmt::format(".L_call_{}_{}", serial, b));
  for (const unsigned b : body) {
    Block copy = blocks[b];
    copy.label = copies[copy.label];
    for (Op& op : copy.ops) {
      if (op.opcode() == "RET") {
        op = make("BRA", {back}, op.text().guard);
      } else if (op.label() != nullptr && copies.contains(*op.label())) {
        op.set_label(copies[*op.label()]);
      }
    }
    blocks.push_back(std::move(copy));
  }
  blocks[caller].ops.back() = make("BRA", {label_operand(copies[*call.label()])}, call.text().guard);
  connect();
}

Register Function::add_tuple(File file, unsigned width, std::optional<unsigned> original) {
  const Register first = round_up(register_count(), alignment_of(width));
  if (first + width > std::numeric_limits<std::uint16_t>::max()) {
    throw InputError(place_, "the kernel is too long for the compiler\n  hint: unroll less");
  }
  tuple_of_.resize(first + width - kFirstVirtual, static_cast<unsigned>(tuples_.size()));
  tuples_.push_back({file, first, width, original});
  return first;
}

void Function::set_ceiling(Register reg, unsigned ceiling) {
  std::optional<unsigned>& known = tuples_[tuple_index(reg)].ceiling;
  known = std::min(known.value_or(ceiling), ceiling);
}

std::vector<std::vector<const Op*>> Function::definitions() const {
  std::vector<std::vector<const Op*>> result(register_count());
  for (const Block& block : blocks) {
    for (const Op& op : block.ops) {
      for (const Register reg : op.writes()) result[reg].push_back(&op);
    }
  }
  return result;
}

std::vector<isa::Statement> Function::statements() const {
  std::vector<isa::Statement> result;
  std::vector<std::string> labels;
  for (const Block& block : blocks) {
    if (!block.label.empty()) labels.push_back(block.label);
    for (const Op& op : block.ops) {
      result.push_back(op.text());
      result.back().labels = std::exchange(labels, {});
    }
  }
  return result;
}

}  // namespace fiber::compiler
