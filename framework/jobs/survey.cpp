#include "jobs/survey.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/image.hpp"
#include "fovea/rows.hpp"
#include "jobs/splits.hpp"

namespace fovea {
namespace {

/// Annotation tools round, so a box may stick out by this many pixels.
constexpr float tolerated_overhang = 1;

const char* fault_of(const Boxes& boxes, Index box) {
  const auto corners = boxes.regions.corners.matrix<float>();
  const auto own = corners.row(box);
  const Frame& frame = boxes.regions.frame;
  if (boxes.has_flag(box, Boxes::no_area) || own[2] <= own[0] || own[3] <= own[1]) return "no area";
  if (own[2] <= 0 || own[3] <= 0 || own[0] >= frame.width || own[1] >= frame.height)
    return "outside the image";
  if (std::min(own[0], own[1]) < -tolerated_overhang || own[2] > frame.width + tolerated_overhang ||
      own[3] > frame.height + tolerated_overhang)
    return "partly outside the image";
  for (Index other = 0; other < box; ++other) {
    if (std::equal(own.begin(), own.end(), corners.row(other).begin()) &&
        boxes.classes.values<int>()[other] == boxes.classes.values<int>()[box])
      return "repeated";
  }
  return nullptr;
}

void add_image(const Image& image, Survey& found) {
  found.sides["image_width"].push_back(static_cast<float>(image.width()));
  found.sides["image_height"].push_back(static_cast<float>(image.height()));
  ++found.pixel_kinds[message(8 * size_of(image.pixels.dtype()), "-bit ",
                              image.channels() == 1 ? "grey" : "colour")];
}

void add_boxes(const Boxes& boxes, std::string_view path, const std::vector<std::string>& classes,
               Survey& found) {
  for (Index box = 0; box < boxes.size(); ++box) {
    const std::string& label = classes.at(boxes.classes.values<int>()[box]);
    const auto corners = boxes.regions.corners.matrix<float>().row(box);
    ++found.classes[label].boxes;
    found.sides["box_width"].push_back(corners[2] - corners[0]);
    found.sides["box_height"].push_back(corners[3] - corners[1]);
    if (const char* fault = fault_of(boxes, box))
      found.faulty_boxes.push_back({std::string(path), label, fault});
  }
}

PortId output_of(const Graph& graph, const char* name) {
  const auto port = host::index_of(graph.nodes[graph.source_id()].type->outputs, name);
  if (!port) throw UsageError("the data source has no output '", name, "'");
  return {graph.source_id(), *port};
}

std::set<int> labels_of(const Dataset& data, Index position) {
  return {data.labels(position).begin(), data.labels(position).end()};
}

void add_copies(const std::vector<Index>& positions, const Dataset& data,
                std::vector<Survey::Copies>& sets) {
  if (positions.size() < 2) return;
  Survey::Copies& copies = sets.emplace_back();
  for (const Index position : positions) {
    copies.paths.emplace_back(data.ticket(position).name);
    copies.labels_differ |= labels_of(data, position) != labels_of(data, positions[0]);
  }
}

void add_duplicates(const Dataset& data, Survey& found) {
  const std::vector<Index> first_positions = find_duplicate_groups(data);
  const auto get_pixel_hash = [&](Index position) {
    return data.get_fingerprint(data.item(position)).pixel_hash;
  };
  std::map<std::uint64_t, Index> first_by_hash;
  std::vector<std::vector<Index>> duplicates(data.size());
  std::vector<std::vector<Index>> groups(data.size());
  for (Index position = 0; position < data.size(); ++position) {
    if (const std::uint64_t hash = get_pixel_hash(position); hash != 0)
      duplicates[first_by_hash.try_emplace(hash, position).first->second].push_back(position);
    groups[first_positions[position]].push_back(position);
  }
  for (Index position = 0; position < data.size(); ++position) {
    add_copies(duplicates[position], data, found.duplicates);
    if (groups[position] != duplicates[position])
      add_copies(groups[position], data, found.near_duplicates);
  }
}

}  // namespace

Survey survey(const Graph& graph, const Dataset& data, Session& session) {
  const std::vector<std::string> format = data.listing().record.find("format").texts();
  const std::vector<std::string> classes = data.listed_classes();
  Survey found{format.empty() ? "unknown" : format[0], data.size()};
  for (const std::string& name : classes) found.classes[name];
  session.set_classes(classes);
  const Dataset labelled = data.with_classes(classes);
  const Program program(graph, {{output_of(graph, "image"), output_of(graph, "boxes")}}, session,
                        graph.seed);
  run_flow(program, labelled.create_fingerprinting_feed(), [&](const Packet& packet) {
    session.report_progress("reading", packet.position + 1, data.size());
    for (const int label : labels_of(data, packet.position))
      ++found.classes[classes.at(label)].images;
    if (data.labels(packet.position).empty()) ++found.unlabelled;
    if (packet.failure) return found.unreadable.add(packet.ticket, packet.failure->text, session);
    const std::vector<Value> results = packet.results(program.plan());
    add_image(Image::from(results[0]), found);
    add_boxes(Boxes::from(results[1]), packet.ticket.name, classes, found);
    data.store_fingerprint(packet);
  });
  for (auto& [name, sides] : found.sides) std::sort(sides.begin(), sides.end());
  add_duplicates(data, found);
  return found;
}

}  // namespace fovea
