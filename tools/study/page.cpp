#include <fmt/core.h>

#include "tools/report/html.hpp"
#include "tools/report/svg.hpp"
#include "tools/study/views.hpp"

namespace fiber::study {
namespace {

using report::svg::escaped;

constexpr const char* kTitle = "FIBER beside its baselines";
constexpr std::size_t kTextColumns = 3;

std::string table_of(const Cells& cells) {
  std::string html = "<div class='scrolls'><table>\n";
  for (const std::vector<std::string>& line : cells) {
    html += "<tr>";
    for (std::size_t column = 0; column < line.size(); ++column) {
      html += fmt::format("<{}{}>{}", &line == &cells.front() ? "th" : "td",
                          column < kTextColumns ? "" : " class='number'", escaped(line[column]));
    }
    html += "\n";
  }
  return html + "</table></div>\n";
}

std::string notes_of(const Study& study, const Outcomes& outcomes) {
  std::string html = "<ul class='note'>\n";
  for (const Row& row : study.rows) {
    for (const std::string& note : {row.note, Comparison(row, outcomes).error}) {
      if (note.empty()) continue;
      html += fmt::format("<li><b>{} on {}:</b> {}\n", escaped(row.title()), escaped(row.architecture),
                          escaped(note));
    }
  }
  return html + "</ul>\n";
}

}  // namespace

std::string study_page(const std::vector<Study>& studies, const Outcomes& outcomes) {
  std::string links;
  std::string sections;
  for (std::size_t index = 0; index < studies.size(); ++index) {
    const Study& study = studies[index];
    links += fmt::format("<a href='#study{}'>{}</a>", index, escaped(study.name));
    sections += fmt::format(
        "<section class='card' id='study{}'>\n<h2>{}</h2>\n<p class='note'>{}</p>\n<figure>{}</figure>\n{}{}"
        "</section>\n",
        index, escaped(study.name), escaped(study.description), study_chart(study, outcomes),
        table_of(cells_of(study, outcomes)), notes_of(study, outcomes));
  }
  return report::html_page(
      kTitle, fmt::format("<header><span class='brand'>fiber</span><h1>{}</h1><nav>{}</nav></header>\n"
                          "<main>\n<div class='card note'>{}</div>\n{}</main>",
                          kTitle, links, escaped(kLegend), sections));
}

}  // namespace fiber::study
