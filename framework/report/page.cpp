#include "report/page.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "report/charts.hpp"
#include "report/text.hpp"
#include "support/installation.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

constexpr std::size_t most_skipped = 1000;

constexpr const char* head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2937; background: #fff; max-width: 1180px; margin: 0 auto; padding: 12px 14px 48px; overflow-wrap: anywhere }
h1 { font-size: 26px; margin: 12px 0 2px }
h2 { font-size: 18px; margin: 30px 0 8px; padding-top: 10px; border-top: 1px solid #e5e7eb }
h2::first-letter { text-transform: uppercase }
.hint { color: #596273; margin: 2px 0 10px }
.faint { fill: #596273 }
.cards, .figures, .pairs { display: flex; flex-wrap: wrap; gap: 10px; padding: 0; list-style: none }
.cards li { background: #f1f5f9; border-radius: 8px; padding: 8px 14px; font-size: 13px }
.cards b { display: block; font-size: 24px }
.pairs { gap: 4px 6px; font-size: 13px }
.pairs li { background: #fdeee4; border-radius: 4px; padding: 1px 7px }
.scroll { overflow: auto; max-width: 100% }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 3px 10px; text-align: right; white-space: nowrap }
th:first-child, .text td { text-align: left; font-weight: 400 }
tr:nth-child(even) { background: #f6f8fa }
figure { margin: 0; max-width: 100%; width: min-content; font-size: 12px }
figcaption { white-space: pre-line }
figure svg, .fit { display: block; max-width: calc(100vw - 44px); height: auto }
text { dominant-baseline: central; fill: #1f2937 }
.band { fill: #f3f5f8 } .clear { fill: none } .right { fill: #1d5fb8 } .wrong { fill: #d9540b }
.count { text-anchor: middle; font-size: 11px; pointer-events: none } .light { fill: #fff }
.axis { stroke: #dfe3e8 } .line { fill: none; stroke: currentColor; stroke-width: 2 }
.c0 { color: #1d5fb8 } .c1 { color: #c94d0a } .c2 { color: #0f7d55 } .c3 { color: #8a3fb5 } .c4 { color: #8a6d00 } .c5 { color: #475569 }
.key { font-weight: 600; margin-right: 8px }
.node { fill: #fff; stroke: #9ca3af } .time { fill: #1d5fb8; opacity: .18 }
.edge { fill: none; stroke: #6b7280 } .truth { stroke-dasharray: 4 3 }
.found, .true { fill: none; stroke-width: 2; vector-effect: non-scaling-stroke }
.found { stroke: #ff6a00 } .true { stroke: #00d26a; stroke-dasharray: 4 3 }
.tag { fill: #fff; stroke: #000; stroke-width: 3; paint-order: stroke; font-size: 11px }
.sharp { image-rendering: pixelated }
</style>
)";

std::string data_url(const Raster& raster) {
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  const std::string png = raster.png();
  std::string text(Base64(png.data()), Base64(png.data() + png.size()));
  return "data:image/png;base64," + text.append((3 - png.size() % 3) % 3, '=');
}

/// Small pictures are enlarged.
std::string figure_html(const Figure& figure) {
  const Index zoom = std::max<Index>(1, 128 / std::max(figure.raster.width, figure.raster.height));
  const auto width = static_cast<float>(zoom * figure.raster.width);
  const auto height = static_cast<float>(zoom * figure.raster.height);
  std::string boxes;
  const auto add = [&](const Detection& box, const char* kind) {
    boxes += fmt::format(
        R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)", kind,
        box.x1 * width, box.y1 * height, (box.x2 - box.x1) * width, (box.y2 - box.y1) * height);
  };
  for (const Detection& box : figure.truth) add(box, "true");
  for (const Detection& box : figure.found) {
    add(box, "found");
    if (!box.label.empty())
      boxes +=
          fmt::format(R"(<text class="tag" x="{:.1f}" y="{:.1f}">{} {:.2f}</text>)",
                      box.x1 * width + 3, box.y1 * height + 9, html_text(box.label), box.score);
  }
  return fmt::format(
             R"(<figure style="min-width:{5}px"><svg viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="{4}"><image{2} width="{0}" height="{1}" href="{3}"/>{6}</svg><figcaption>{4}</figcaption></figure>)",
             width, height, zoom > 1 ? R"( class="sharp")" : "", data_url(figure.raster),
             html_text(figure.caption), figure.caption.size() > 12 ? 128 : 0, boxes) +
         "\n";
}

std::string heading(std::string name) {
  std::replace(name.begin(), name.end(), '_', ' ');
  return "<h2>" + html_text(name) + "</h2>\n";
}

std::string figures_html(const std::vector<Figure>& figures) {
  std::vector<std::string> groups;
  for (const Figure& figure : figures) {
    if (std::count(groups.begin(), groups.end(), figure.group) == 0) groups.push_back(figure.group);
  }
  std::string html;
  for (const std::string& group : groups) {
    std::string own;
    bool has_truth = false;
    for (const Figure& figure : figures) {
      if (figure.group != group) continue;
      own += figure_html(figure);
      has_truth |= !figure.truth.empty();
    }
    html += heading(group) +
            (has_truth ? R"(<p class="hint">Solid orange was found; dashed green is the truth.</p>)"
                       : "") +
            R"(<div class="figures">)" + own + "</div>\n";
  }
  return html;
}

std::string text_table(const std::vector<std::pair<std::string, std::string>>& rows) {
  std::string html = R"(<div class="scroll"><table class="text">)";
  for (const auto& [name, text] : rows)
    html += "<tr><th>" + html_text(name) + "</th><td>" + html_text(text) + "</td></tr>\n";
  return html + "</table></div>\n";
}

std::string summary_html(const Graph& graph, const Results& results) {
  std::string facts;
  if (results.training)
    facts += message("Trained on ", counted(results.training->items, "image"), ". ");
  if (results.evaluation)
    facts += message("Evaluated on ", counted(results.evaluation->items, "image"), ". ");
  if (const auto& evaluation = results.evaluation) {
    for (const std::string& warning : evaluation->overlap.format_warnings(evaluation->items))
      facts += "Warning: " + html_text(warning) + ". ";
  }
  std::string html = fmt::format(
      R"(<title>{0}</title><h1>{0}</h1><p class="hint">{1}<br>{2}{3:.1f} s, seed {4}, Fovea {5}.</p><ul class="cards">)",
      html_text(fs::path(graph.file).stem().native()), html_text(graph.about), facts,
      results.seconds, graph.seed, version());
  for (const auto& [name, value, direction, is_primary] :
       results.evaluation ? results.evaluation->report.metrics : std::vector<Report::Metric>())
    html += fmt::format("<li><b>{:.4f}</b>{}</li>", value, html_text(name));
  return html + "</ul>\n";
}

std::string skipped_html(const Results& results) {
  Skipped all = results.training ? results.training->skipped : Skipped();
  if (results.evaluation) all.merge(results.evaluation->skipped);
  std::vector<std::pair<std::string, std::string>> rows;
  for (const auto& [name, reason] :
       std::span(all.entries()).first(std::min(all.entries().size(), most_skipped)))
    rows.emplace_back(name, reason);
  if (rows.size() < all.entries().size()) rows.emplace_back("…", "metrics.json has them all");
  return rows.empty()
             ? ""
             : heading(message("Skipped files: ", all.entries().size())) + text_table(rows);
}

std::string fits_html(const Results& results) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Conclusion& fit :
       results.training ? results.training->fits : std::vector<Conclusion>())
    rows.emplace_back(fit.node, fit.text());
  return rows.empty() ? "" : heading("Fits") + text_table(rows);
}

}  // namespace

std::string report_page(const Graph& graph, const Results& results,
                        const std::vector<Profile::Total>& times,
                        const Illustrations& illustrations) {
  // Plain tables can be long, so they come after the pictures.
  std::vector<Report::Table> tables = results.tables();
  tables.insert(tables.end(), illustrations.tables.begin(), illustrations.tables.end());
  std::string first;
  std::string last;
  for (const Report::Table& table : tables)
    (table.look == Report::Look::plain ? last : first) += heading(table.name) + table_html(table);
  return message(head, summary_html(graph, results), first, figures_html(illustrations.figures),
                 last, heading("Graph"), graph_html(graph, times), fits_html(results),
                 skipped_html(results), "</html>\n");
}

}  // namespace fovea
