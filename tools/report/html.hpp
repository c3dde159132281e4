// What all our pages share: their frame, and the style in style.css.
#pragma once

#include <string>
#include <string_view>

namespace fiber::report {

/// A whole page, which a browser lets load nothing else. `title` is text, and `body` HTML.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace fiber::report
