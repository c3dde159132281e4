// Small jobs on text that every reader has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fiber {

inline constexpr std::string_view kBlanks = " \t\r";

std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of blanks.
std::vector<std::string_view> words_of(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// Takes `prefix` off `text` if it is there.
bool consume(std::string_view& text, std::string_view prefix);

/// All of `text` as a decimal number, or a hexadecimal one after "0x". There is no sign.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

/// All of `text` as a floating-point number, with an optional sign.
std::optional<double> parse_real(std::string_view text);

/// A user's text, fit for a message: in quotes, cut if it is long, and with control characters escaped.
std::string quote(std::string_view text);

/// A last line for the cause of an Error about the unknown `word`: the nearest of `known` or, failing that,
/// all of them if they are few. It starts with a newline, or is empty.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace fiber
