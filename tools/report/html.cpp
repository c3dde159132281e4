#include "tools/report/html.hpp"

#include <fmt/core.h>

#include "tools/report/report.hpp"
#include "tools/report/svg.hpp"

namespace fiber::report {

constexpr std::string_view kStyle =
#include "style.css.inc"
    ;

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
<body>
{}
<footer>Written by fiber {}</footer>
</html>
)",
                     svg::escaped(title), kStyle, body, version());
}

}  // namespace fiber::report
