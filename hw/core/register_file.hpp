#pragma once

#include <array>
#include <cstdint>

#include "hw/fiber/contracts.hpp"
#include "hw/stats.hpp"

namespace fiber::hw {

/// The ports of one subpartition's two banks, one read and one write each, and its reuse cache. The values
/// themselves are in exec::Machine.
///
/// A vector instruction collects its operands from its issue on, into a buffer for each position and bank. It
/// holds up all behind it until its last read is within its window. Memory instructions and remote reads get
/// the slots that are left.
class RegisterFile {
 public:
  struct Run {
    RegisterAddress address = 0;
    std::uint8_t width = 0;  ///< 0: none
    bool cacheable = false;
    bool reuse = false;
  };

  enum class Schedule : std::uint8_t {
    kVector,     ///< may not write while a matrix result does
    kWide,       ///< needs every port to itself, and always holds up the subpartition
    kLate,       ///< reads like kVector, and writes later, through both ports
    kSpecial,    ///< reads and writes once its queue lets it start, and vector instructions make way
    kAddress,    ///< a memory instruction, which reads one register at once unless a matrix instruction reads
    kMatrix,     ///< reads in a fixed order spread over its window, and writes through both ports at once
    kUnordered,  ///< has a scoreboard, so its write can wait
    kAccumulator  ///< a warpgroup's: reads C and writes at an even pace over its window, and never waits
  };

  /// An instruction that leaves the scheduler.
  struct Issue {
    struct In {
      Cycle now = 0;
      unsigned slot = 0;
      std::array<Run, isa::kSourcePositions> sources{};
      Run destination;
      Schedule schedule = Schedule::kVector;
      unsigned window = 0;        ///< cycles over which it reads
      unsigned write_lag = 0;     ///< kMatrix, kLate: against a vector instruction's write
      unsigned queued = 0;        ///< kSpecial: cycles until it starts
      bool memory_waits = false;  ///< kMatrix: the memory pipeline has a register to read
    };
    struct Out {
      bool read = false;   ///< kAddress: it has read that register
      unsigned late = 0;   ///< kSpecial: cycles for which its read has to wait
      unsigned delay = 0;  ///< cycles until its window opens
    };
  };

  /// One register for the memory pipeline, in this cycle if the port is free.
  struct Spare {
    struct In {
      Cycle now = 0;
      RegisterAddress address = 0;
      bool write = false;
      bool pair = false;  ///< with the next register, through both banks at once
    };
    struct Out {
      bool granted = false;
    };
  };

  /// The read-port arbiter's view, once the cycle's local reads are known.
  struct Remote {
    struct In {
      Cycle now = 0;
      unsigned reserve = 0;  ///< banks whose next free slot is to be kept for a remote read
    };
    struct Out {
      unsigned busy = 0;  ///< banks that a local read has in this cycle
    };
  };

  RegisterFile(const config::Registers& params, Stats& stats) : params_(params), stats_(stats) {}

  void issue(const Issue::In& in, Issue::Out& out);
  void spare(const Spare::In& in, Spare::Out& out);
  void remote(const Remote::In& in, Remote::Out& out);

 private:
  /// Bit i of each mask is the cycle `now_` + i.
  struct Bank {
    std::uint64_t reads = 0;
    std::uint64_t kept_for_remote = 0;  ///< a subset of `reads`
    std::uint64_t writes = 0;
    std::uint64_t last_chances = 0;  ///< special results that need this slot if the one before is taken
    std::array<Cycle, isa::kSourcePositions> buffer_free_at{};
  };
  template <class T>
  using PerBank = std::array<T, kBanksPerSubpartition>;
  /// By operand position.
  using Reads = std::array<PerBank<unsigned>, isa::kSourcePositions>;

  void advance_to(Cycle now);
  /// Whether the entry holds the operand. It then holds it on, or nothing, as the reuse flag says.
  bool take_from_cache(unsigned slot, const Run& run, std::uint32_t& held) const;
  Reads reads_needed(const Issue::In& in);
  unsigned collect(const Issue::In& in, const Reads& reads);
  [[nodiscard]] bool may_write(const Issue::In& in, unsigned delay) const;
  void book_both_write_ports(unsigned slot, unsigned cycles);
  unsigned book_vector(const Issue::In& in, const Reads& reads);
  unsigned book_single_registers(const Issue::In& in);
  bool book_address(const Run& address);
  unsigned book_special(const Issue::In& in, const Reads& reads);
  void book_accumulator(const Issue::In& in);
  unsigned book_matrix(const Issue::In& in, const Reads& reads);

  config::Registers params_;
  Stats& stats_;
  Cycle now_ = 0;
  std::array<Bank, kBanksPerSubpartition> banks_{};
  std::uint64_t matrix_reads_ = 0;  ///< their whole span: only vector instructions can use its gaps
  std::uint64_t special_reads_ = 0;
  std::uint64_t matrix_writes_ = 0;
  /// The weft and operand that each position and bank holds; 0 is empty.
  using ReuseTags = std::array<PerBank<std::uint32_t>, isa::kSourcePositions>;
  ReuseTags vector_reuse_{};
  ReuseTags matrix_reuse_{};
};

}  // namespace fiber::hw
