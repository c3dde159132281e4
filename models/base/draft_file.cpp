#include "models/base/draft_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <random>

#include "models/base/files.hpp"

namespace fiber {
namespace {

/// A handler can neither lock nor follow a pointer that another thread may free.
struct Slot {
  std::atomic<bool> taken;
  std::atomic<bool> filled;
  std::array<char, PATH_MAX> path;
};
std::array<Slot, 64> slots;

/// Past the last slot if all are taken, and then only a signal leaves the draft behind.
std::size_t take_slot(const std::string& path) {
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Slot& slot = slots[index];
    if (slot.taken.exchange(true)) continue;
    slot.path[path.copy(slot.path.data(), slot.path.size() - 1)] = '\0';
    slot.filled = true;
    return index;
  }
  return slots.size();
}

/// One file may be written while another is, and by several hosts in one folder.
std::string unused_name() {
  static const unsigned kHostMark = std::random_device()();
  static std::atomic<unsigned> drafts;
  return fmt::format(".fiber-{:x}-{}-{}.part", kHostMark, getpid(), drafts++);
}

void remove_drafts_and_end(int signal) {
  for (const Slot& slot : slots) {
    if (slot.filled) unlink(slot.path.data());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

DraftFile::DraftFile(const std::string& target)
    : path_(path_beside(target, unused_name())), slot_(take_slot(path_)) {}

DraftFile::~DraftFile() {
  unlink(path_.c_str());
  if (slot_ == slots.size()) return;
  slots[slot_].filled = false;
  slots[slot_].taken = false;
}

void remove_drafts_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    // As under nohup.
    if (std::signal(signal, remove_drafts_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // The programs that we start would inherit SIG_IGN.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
}

}  // namespace fiber
