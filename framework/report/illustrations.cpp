#include "report/illustrations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fovea/features.hpp"
#include "fovea/random.hpp"
#include "fovea/rows.hpp"
#include "graph/dag.hpp"
#include "jobs/evaluate.hpp"

namespace fovea {
namespace {

constexpr Index thumbnail_side = 128;
constexpr Index scene_side = 400;
constexpr Index scenes = 12;
constexpr std::size_t most_boxes = 100;

constexpr Index images_for_words = 60;
constexpr Index most_words = 1000;
constexpr Index patches_per_word = 5;
constexpr Index patch_side = 22;

class Illustrator {
 public:
  Illustrator(const Graph& graph, const Dataset& data, Session& session)
      : graph_(graph),
        session_(session),
        table_(class_table(graph, data)),
        data_(data.with_classes(table_)),
        image_{graph.source_id(), 0} {
    session.set_classes(table_);
  }

  bool reads_images() const { return graph_.output_info(image_).type == Image::type; }

  void add_mistakes(const Mistakes& mistakes) {
    const Program program(graph_, {{image_}}, session_, graph_.seed);
    for (const auto& [position, score, said, truth] : mistakes.entries) {
      const std::vector<Value> values = results_of(program, position);
      if (values.empty()) continue;
      const std::string caption =
          fmt::format("{} taken for {} ({:.2f})\n{}",
                      truth.empty() ? "nothing" : fmt::to_string(fmt::join(truth, ", ")), said,
                      score, file_name(position));
      made.figures.push_back(
          {"Most confident mistakes", caption, Raster::of(Image::from(values[0]), thumbnail_side)});
    }
  }

  void add_detections() {
    Goal goal{{image_, prediction_ports(graph_)[0]}};
    const auto& outputs = graph_.nodes[image_.node].type->outputs;
    for (std::size_t port = 0; port < outputs.size(); ++port) {
      if (outputs[port].truth && outputs[port].type == Boxes::type)
        goal.outputs.push_back({image_.node, port});
    }
    const Program program(graph_, goal, session_, graph_.seed);
    Graph named = graph_;
    named.classes = table_;
    for (const Index position : host::choose_items({.items = scenes}, data_.size(), graph_.seed)) {
      const std::vector<Value> values = results_of(program, position);
      if (values.empty()) continue;
      const Image image = Image::from(values[0]);
      // The image may have been decoded at a reduced size.
      const Point extent = image.frame.to_original({image.frame.width, image.frame.height});
      const auto shares = [&](const Value& boxes) {
        std::vector<Detection> all = detections_of(named, boxes, false);
        all.resize(std::min(all.size(), most_boxes));
        for (Detection& box : all) {
          for (float* x : {&box.x1, &box.x2}) *x /= static_cast<float>(extent.x);
          for (float* y : {&box.y1, &box.y2}) *y /= static_cast<float>(extent.y);
        }
        return all;
      };
      made.figures.push_back({"Detections", file_name(position), Raster::of(image, scene_side),
                              shares(values[1]),
                              values.size() > 2 ? shares(values[2]) : std::vector<Detection>()});
    }
  }

  /// Each word's patches are from different images.
  void add_words(PortId port) {
    const Program program(graph_, {{image_, port}}, session_, graph_.seed);
    std::map<int, std::pair<Raster, Index>> strips;
    Random random(graph_.seed);
    std::vector<Index> positions =
        host::choose_items({.items = images_for_words}, data_.size(), graph_.seed);
    random.shuffle(positions);
    for (const Index position : positions) {
      const std::vector<Value> values = results_of(program, position);
      if (values.empty()) continue;
      const Image image = Image::from(values[0]);
      const double white = shown_white(image);
      const Words words = Words::from(values[1]);
      std::vector<Index> rows = host::choose_items({}, words.ids.size(), 0);
      random.shuffle(rows);
      std::set<int> seen;
      for (const Index row : rows) {
        const int word = words.ids.values<int>()[row];
        if (word >= most_words || !seen.insert(word).second) continue;
        auto& [strip, filled] =
            strips
                .try_emplace(word, Raster(patches_per_word * (patch_side + 1) - 1, patch_side, 255),
                             0)
                .first->second;
        if (filled == patches_per_word) continue;
        const auto place = words.places.matrix<float>().row(row);
        const auto moved = [&](float shift) {
          return image.frame.from_original(words.frame.to_original({place[0] + shift, place[1]}));
        };
        strip.draw_patch(image, white, moved(0),
                         std::max(8.0, std::abs(moved(place[2]).x - moved(0).x)),
                         filled++ * (patch_side + 1));
      }
    }
    for (auto& [word, strip] : strips)
      made.figures.push_back(
          {graph_.nodes[port.node].name + ": visual words", message(word), std::move(strip.first)});
  }

  void add_own_pictures(NodeId id) {
    const Program program(graph_, {.collectors = {id}, .illustrating = true}, session_,
                          graph_.seed);
    std::vector<Value> values;
    for (Index position = 0; position < std::min(data_.size(), scenes) && values.empty();
         ++position)
      values = results_of(program, position);
    if (values.empty()) throw Error(last_failure_);
    Report report = Report::from(values[0]);
    const std::string prefix = graph_.nodes[id].name + ": ";
    for (const auto& [name, caption, pixels] : report.pictures)
      made.figures.push_back(
          {prefix + name, caption,
           Raster::of(Image::from(Image::original(pixels).value()), scene_side)});
    for (Report::Table& table : report.tables)
      made.tables.emplace_back(std::move(table)).name.insert(0, prefix);
  }

  Illustrations made;

 private:
  std::string file_name(Index position) const {
    return fs::path(data_.ticket(position).name).filename();
  }

  /// None if the item fails.
  std::vector<Value> results_of(const Program& program, Index position) {
    if (session_.cancelled()) throw Error("cancelled");
    try {
      return program.results_of(data_.ticket(position));
    } catch (const Error& error) {
      last_failure_ = error.what();
      return {};
    }
  }

  const Graph& graph_;
  Session& session_;
  std::vector<std::string> table_;
  Dataset data_;
  PortId image_;
  std::string last_failure_;
};

}  // namespace

Illustrations illustrate(const Graph& graph, const Dataset& data, const Mistakes& mistakes,
                         Session& session) {
  Illustrator illustrator(graph, data, session);
  const auto attempt = [&](const std::string& what, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (session.cancelled()) throw;
      session.warning(message("the report lacks the pictures of ", what, ": ", error.what()));
    }
  };
  if (illustrator.reads_images())
    attempt("the mistakes", [&] { illustrator.add_mistakes(mistakes); });
  if (illustrator.reads_images() && detects(graph))
    attempt("the detections", [&] { illustrator.add_detections(); });
  for (const NodeId id : Dag::of_fitting(graph).order()) {
    const GraphNode& node = graph.nodes[id];
    if (node.state && node.type->code()->illustrate)
      attempt(node.name, [&] { illustrator.add_own_pictures(id); });
    if (node.state && illustrator.reads_images() && !node.type->outputs.empty() &&
        node.type->outputs[0].type == Words::type)
      attempt(node.name, [&] { illustrator.add_words({id, 0}); });
  }
  return std::move(illustrator.made);
}

}  // namespace fovea
