// What differs between two runs, A and B.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/compare/saved_run.hpp"
#include "tools/report/report.hpp"

namespace fiber::compare {

/// A side that lacks the key has no value.
template <class Value>
struct Change {
  std::string key;
  std::optional<Value> a;
  std::optional<Value> b;
};

/// The warp-cycles that were spent at an instruction, a source line or an opcode.
struct PlaceChange {
  Change<double> warp_cycles;
  std::string mostly;  ///< the stall reason that moved most in the same direction
  const SavedInstruction* instruction = nullptr;
};

/// Only what differs, and of figures the largest change first. It points into the runs.
struct Difference {
  const SavedRun& a;
  const SavedRun& b;
  bool same_kernel = false;
  std::vector<Change<std::string>> facts;
  std::vector<Change<std::string>> config;
  Change<double> cycles;                  ///< even if they are equal
  std::vector<Change<double>> counters;   ///< by ratio, since their units differ
  std::vector<Change<double>> units;      ///< by points of percentage, if both runs have them
  std::vector<Change<double>> stalls;     ///< by warp-cycles, as are the places
  std::vector<PlaceChange> instructions;  ///< of the same kernel
  std::vector<PlaceChange> lines;         ///< if both kernels have line information
  std::vector<PlaceChange> opcodes;
};

Difference difference_of(const SavedRun& a, const SavedRun& b);

/// B - A, where a side with no value counts as 0.
double delta_of(const Change<double>& change);

report::Report difference_report(const Difference& difference);

}  // namespace fiber::compare
