#include "report/charts.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "graph/dag.hpp"
#include "report/results.hpp"
#include "report/text.hpp"

namespace fovea {
namespace {

std::string grid_html(const Report::Table& table) {
  std::string html = R"(<div class="scroll"><table><tr><th></th>)";
  for (const std::string& column : table.columns) html += "<th>" + html_text(column) + "</th>";
  const auto cells = table.cells.matrix<double>();
  for (Index row = 0; row < cells.rows; ++row) {
    html += "</tr>\n<tr><th>" + html_text(table.rows[row]) + "</th>";
    for (const double cell : cells.row(row)) html += "<td>" + figure_text(cell) + "</td>";
  }
  return html + "</tr></table></div>\n";
}

/// Cut between characters, with an ellipsis.
std::string shortened(const std::string& text, std::size_t bytes) {
  if (text.size() <= bytes) return html_text(text);
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return html_text(text.substr(0, bytes)) + "…";
}

/// The largest cells off the diagonal, which are hard to spot in a large map.
std::string largest_confusions(const Report::Table& table) {
  constexpr std::size_t shown = 10;
  const auto cells = table.cells.matrix<double>();
  std::multimap<double, std::string, std::greater<>> largest;
  for (Index i = 0; i < table.cells.size(); ++i) {
    const std::string& row = table.rows[i / cells.cols];
    const std::string& column = table.columns[i % cells.cols];
    if (cells.data[i] > 0 && row != column)
      largest.emplace(cells.data[i], html_text(row) + " → " + html_text(column));
    if (largest.size() > shown) largest.erase(std::prev(largest.end()));
  }
  std::string html;
  for (const auto& [count, pair] : largest)
    html += fmt::format("<li>{} <b>{}</b></li>", pair, figure_text(count));
  return html.empty() ? "" : R"(<ul class="pairs">)" + html + "</ul>\n";
}

/// Cells keep a size at which their labels can be read, and the map scrolls if it must.
std::string heat_map_html(const Report::Table& table) {
  constexpr Index margin = 120;
  const auto cells = table.cells.matrix<double>();
  const Index side = cells.cols <= 26 ? 28 : 10;
  const Index font = std::min<Index>(side - 1, 12);
  std::string svg;
  for (Index column = 0; column < cells.cols; ++column) {
    svg += fmt::format(R"svg(<text transform="translate({} {}) rotate(-90)">{}</text>)svg",
                       margin + column * side + side / 2, margin - 4,
                       shortened(table.columns[column], 18));
  }
  for (Index row = 0; row < cells.rows; ++row) {
    const Index y = margin + row * side;
    svg += fmt::format(
        R"(<rect x="{}" y="{}" width="{}" height="{}" class="{}"/><text x="{}" y="{}" text-anchor="end">{}</text>)",
        margin, y, cells.cols * side, side, row % 2 == 0 ? "band" : "clear", margin - 4,
        y + side / 2, shortened(table.rows[row], 18));
    const double total = std::accumulate(cells.row(row).begin(), cells.row(row).end(), 0.0);
    for (Index column = 0; column < cells.cols; ++column) {
      if (!(cells(row, column) > 0)) continue;
      const double share = cells(row, column) / total;
      const Index x = margin + column * side;
      svg += fmt::format(
          R"(<rect x="{}" y="{}" width="{}" height="{}" class="{}" opacity="{:.2f}"><title>{} → {}: {}</title></rect>)",
          x, y, side, side, table.rows[row] == table.columns[column] ? "right" : "wrong",
          0.12 + 0.88 * std::sqrt(share), html_text(table.rows[row]),
          html_text(table.columns[column]), figure_text(cells(row, column)));
      if (side > 20)
        svg += fmt::format(R"(<text x="{}" y="{}" class="count{}">{}</text>)", x + side / 2,
                           y + side / 2, share > 0.35 ? " light" : "",
                           figure_text(cells(row, column)));
    }
    svg += "\n";
  }
  return fmt::format(
      R"(<p class="hint">Rows are the truth, and columns what was said. The commonest mix-ups come first.</p>{}<div class="scroll"><svg width="{}" height="{}" font-size="{}">{}</svg></div>)",
      largest_confusions(table), margin + cells.cols * side, margin + cells.rows * side, font, svg);
}

/// The end of a node's name is what tells it from its siblings. Numbers stay whole.
std::string without_family(const std::string& label) {
  return !label.empty() && std::isalpha(static_cast<unsigned char>(label[0])) != 0
             ? label.substr(label.find('.') + 1)
             : label;
}

struct AxisRange {
  double low = 0;
  double high = 0;
};

/// The axis ends at round numbers, and starts at 0 if that is near. Nothing if no cell is finite.
std::optional<AxisRange> compute_axis_range(const Report::Table& table) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double cell : table.cells.values<double>()) {
    if (!std::isfinite(cell)) continue;
    low = std::min(low, cell);
    high = std::max(high, cell);
  }
  if (low > high) return std::nullopt;
  const double unit = std::pow(10, std::floor(std::log10(std::max(high - low, 0.01))));
  high = unit * std::ceil(high / unit - 1e-9);
  low =
      low >= 0 && low < high / 3 ? 0 : std::min(unit * std::floor(low / unit + 1e-9), high - unit);
  return AxisRange{low, high};
}

/// Columns are evenly spaced. `rows` share one pair of axes.
std::string plot_html(const Report::Table& table, const AxisRange& range, Index first, Index rows,
                      double width) {
  constexpr double left = 40;
  const double height = 0.62 * width;
  const auto cells = table.cells.matrix<double>();
  const auto [low, high] = range;
  const auto x_of = [&](Index column) {
    return left + (width - left - 24) * static_cast<double>(column) /
                      static_cast<double>(std::max<Index>(cells.cols - 1, 1));
  };
  const auto y_of = [&](double value) {
    return 10 + (height - 32) * (high - value) / (high - low);
  };
  std::string svg;
  for (const double value : {low, (low + high) / 2, high}) {
    svg += fmt::format(
        R"(<path class="axis" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" text-anchor="end">{4:.3g}</text>)",
        left, y_of(value), width - 24, left - 5, value);
  }
  const Index step = cells.cols <= 8 ? 1 : (cells.cols - 1) / (rows > 1 ? 4 : 2);
  for (Index column = 0; column < cells.cols; column += step) {
    svg +=
        fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="middle">{}</text>)", x_of(column),
                    height - 8, shortened(without_family(table.columns[column]), 12));
  }
  std::string legend;
  for (Index row = first; row < first + rows; ++row) {
    std::string points;
    for (Index column = 0; column < cells.cols; ++column) {
      if (std::isfinite(cells(row, column)))
        points += fmt::format("{:.1f},{:.1f} ", x_of(column), y_of(cells(row, column)));
    }
    svg += fmt::format(R"(<polyline class="line c{}" points="{}"/>)", row - first, points);
    legend +=
        fmt::format(R"(<span class="key c{}">{}</span> )", row - first, html_text(table.rows[row]));
  }
  return fmt::format(
             R"(<figure><svg viewBox="0 0 {0} {1:.0f}" width="{0}" font-size="11">{2}</svg><figcaption>{3}</figcaption></figure>)",
             width, height, svg, legend) +
         "\n";
}

std::string curves_html(const Report::Table& table) {
  constexpr Index most_together = 6;
  const Index rows = table.cells.rows();
  const std::optional<AxisRange> range = compute_axis_range(table);
  if (!range) return "";
  std::string html = rows <= most_together ? plot_html(table, *range, 0, rows, 460) : "";
  for (Index row = 0; row < rows && rows > most_together; ++row)
    html += plot_html(table, *range, row, 1, 170);
  return R"(<div class="figures">)" + html + "</div>\n";
}

double seconds_of(const std::string& name, const std::vector<Profile::Total>& times) {
  const auto index = host::index_of(times, name);
  return index ? times[*index].seconds : 0;
}

}  // namespace

std::string table_html(const Report::Table& table) {
  if (table.look == Report::Look::heat_map) return heat_map_html(table);
  return table.look == Report::Look::curves ? curves_html(table) : grid_html(table);
}

std::string graph_html(const Graph& graph, const std::vector<Profile::Total>& times) {
  constexpr int width = 300;
  constexpr int pitch = 46;
  constexpr int margin = 44;
  const std::vector<NodeId> order = Dag::of_fitting(graph).order();
  std::vector<int> places(order.size());
  double longest = 1e-9;
  for (std::size_t i = 0; i < order.size(); ++i) {
    places[order[i]] = static_cast<int>(i);
    longest = std::max(longest, seconds_of(graph.nodes[order[i]].name, times) +
                                    seconds_of(graph.nodes[order[i]].name + " (fit)", times));
  }
  std::string svg;
  for (const NodeId id : order) {
    const GraphNode& node = graph.nodes[id];
    const int y = places[id] * pitch;
    for (const auto& port : node.inputs) {
      for (const PortId& from : port) {
        const int rows = places[id] - places[from.node];
        const std::string path =
            rows == 1
                ? fmt::format("M{} {}v-8", margin + 24, y)
                : fmt::format("M{0} {1}C{2} {1} {2} {3} {0} {3}", margin, y - rows * pitch + 19,
                              std::max(-12, margin - 8 - 7 * rows), y + 19);
        svg += fmt::format(R"(<path class="edge{}" d="{}"/>)",
                           graph.output_info(from).truth ? " truth" : "", path);
      }
    }
    const double fitting = seconds_of(node.name + " (fit)", times);
    const double running = seconds_of(node.name, times);
    svg +=
        fmt::format(
            R"(<rect class="node" x="{0}" y="{1}" width="{2}" height="38" rx="5"/><rect class="time" x="{0}" y="{1}" width="{3:.1f}" height="38" rx="5"/>)"
            R"(<text x="{4}" y="{5}" font-weight="600">{6}</text><text class="faint" x="{4}" y="{7}">{8}</text>)"
            R"(<text x="{9}" y="{5}" text-anchor="end">{10:.2f} s</text><text class="faint" x="{9}" y="{7}" text-anchor="end">{11}</text>)",
            margin, y, width, width * (running + fitting) / longest, margin + 8, y + 12,
            shortened(node.name, 30), y + 27, shortened(node.type->name, 30), margin + width - 8,
            running, fitting >= 0.005 ? fmt::format("+ {:.2f} s to fit", fitting) : "") +
        "\n";
  }
  return fmt::format(
      R"(<p class="hint">Seconds in each node, summed over threads. Dashed lines carry truth.</p><svg class="fit" viewBox="0 -1 {0} {1}" width="{0}" font-size="12">{2}</svg>)",
      margin + width + 1, order.size() * pitch, svg);
}

}  // namespace fovea
