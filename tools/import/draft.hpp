// Drafts a launch file for a kernel: it guesses what the cubin does not tell, and tries its guesses out.
#pragma once

#include <string>
#include <string_view>

#include "models/isa/listing.hpp"

namespace fiber::import {

struct Draft {
  std::string text;
  std::string problem;  ///< the error that a run of it ends with; empty if it runs
};

/// `listing_path` is as the launch file will have it. The same kernel always gets the same draft.
Draft draft_launch(const isa::Listing& listing, const isa::KernelText& kernel,
                   const std::string& listing_path);

/// Whether the text is a draft that nobody has changed.
bool is_untouched_draft(std::string_view text);

}  // namespace fiber::import
