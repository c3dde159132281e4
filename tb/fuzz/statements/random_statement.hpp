#pragma once

#include <random>
#include <string>

#include "models/exec/opcode.hpp"

namespace fiber::fuzz {

/// A statement of the opcode, with modifiers and operands that mostly suit it, but are extreme. It expects an
/// address in R12 and R13, a small number in R8 and in UR4, and the labels `start` and `end`.
std::string random_statement(const exec::Opcode& opcode, std::mt19937& random);

}  // namespace fiber::fuzz
