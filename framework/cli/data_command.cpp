#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "jobs/survey.hpp"
#include "report/text.hpp"
#include "support/json.hpp"

namespace fovea::cli {
namespace {

/// Of each list of faults, on the terminal. JSON has them all.
constexpr std::size_t most_shown = 10;

std::array<float, 3> range_of(const std::vector<float>& sorted) {
  return {sorted.front(), sorted[sorted.size() / 2], sorted.back()};
}

std::string as_json(const Survey& found) {
  Json json{{"format", found.format},         {"items", found.items},
            {"unlabelled", found.unlabelled}, {"skipped", found.unreadable.entries().size()},
            {"classes", Json::object()},      {"pixels", found.pixel_kinds},
            {"sizes", Json::object()},        {"skipped_files", Json::array()},
            {"duplicates", Json::array()},    {"near_duplicates", Json::array()},
            {"faulty_boxes", Json::array()}};
  for (const auto& [name, counts] : found.classes)
    json["classes"][name] = {{"images", counts.images}, {"boxes", counts.boxes}};
  for (const auto& [name, sides] : found.sides) {
    const auto [least, median, most] = range_of(sides);
    json["sizes"][name] = {{"least", least}, {"median", median}, {"most", most}};
  }
  for (const auto& [path, reason] : found.unreadable.entries())
    json["skipped_files"].push_back({{"path", path}, {"reason", reason}});
  for (const auto& [paths, labels_differ] : found.duplicates)
    json["duplicates"].push_back({{"paths", paths}, {"labels_differ", labels_differ}});
  for (const auto& [paths, labels_differ] : found.near_duplicates)
    json["near_duplicates"].push_back({{"paths", paths}, {"labels_differ", labels_differ}});
  for (const auto& [path, label, fault] : found.faulty_boxes)
    json["faulty_boxes"].push_back({{"path", path}, {"label", label}, {"fault", fault}});
  return json_text(json) + "\n";
}

template <class Fault, class Describe>
std::string faults_text(const char* name, const std::vector<Fault>& faults,
                        const Describe& describe) {
  std::string text = fmt::format("{:<21} {}\n", name, faults.size());
  for (const Fault& fault : std::span(faults).first(std::min(faults.size(), most_shown)))
    text += "  " + printable(describe(fault)) + "\n";
  return faults.size() > most_shown ? text + "  ...; --json lists all\n" : text;
}

std::string format_copies(const char* name, const std::vector<Survey::Copies>& sets,
                          const char* separator) {
  return faults_text(name, sets, [&](const Survey::Copies& copies) {
    const auto shown = std::span(copies.paths).first(std::min<std::size_t>(copies.paths.size(), 3));
    return fmt::format("{}{}{}", fmt::join(shown, separator),
                       copies.paths.size() > 3 ? message(separator, "...") : "",
                       copies.labels_differ ? ", with different labels" : "");
  });
}

std::string as_text(const Survey& found) {
  std::string text =
      fmt::format("{:<21} {}\n{:<21} {}\n", "format", found.format, "images", found.items);
  for (const auto& [kind, count] : found.pixel_kinds)
    text += fmt::format("  {:<19} {}\n", kind, count);
  if (found.unlabelled > 0)
    text += fmt::format("  {:<19} {}\n", "without a label", found.unlabelled);
  const bool has_boxes = found.sides.contains("box_width");
  if (!found.classes.empty())
    text += fmt::format("\n{:<21} {:>8}{}\n", message("classes: ", found.classes.size()), "images",
                        has_boxes ? "    boxes" : "");
  for (const auto& [name, counts] : found.classes)
    text += fmt::format("{:<21} {:>8}{}\n", printable(name), counts.images,
                        has_boxes ? fmt::format(" {:>8}", counts.boxes) : "");
  if (!found.sides.empty())
    text += fmt::format("\n{:<21} {:>8} {:>8} {:>8}\n", "pixels", "least", "median", "most");
  for (const char* name : {"image_width", "image_height", "box_width", "box_height"}) {
    if (found.sides.contains(name))
      text +=
          fmt::format("{:<21} {:>8.0f}\n", name, fmt::join(range_of(found.sides.at(name)), " "));
  }
  text += "\n" + faults_text("unreadable", found.unreadable.entries(),
                             [](const auto& each) { return each.name + ": " + each.reason; });
  text += format_copies("sets of duplicates", found.duplicates, " = ");
  text += format_copies("near-duplicate groups", found.near_duplicates, " ~ ");
  if (has_boxes)
    text += faults_text("faulty boxes", found.faulty_boxes, [](const auto& each) {
      return message(each.path, ": ", each.label, ", ", each.fault);
    });
  return text;
}

}  // namespace

void data_command(const Arguments& arguments) {
  Arguments own = arguments;
  own.subject = "score/data";
  Job job(own, load_graph);
  const Survey found =
      survey(job.graph, Dataset(job.graph, job.session, arguments.train), job.session);
  job.terminal.clear();
  print(arguments.json ? as_json(found) : as_text(found));
  if (!arguments.out.empty()) write_file(fs::path(arguments.out) / "data.json", as_json(found));
  job.finish();
  if (std::ssize(found.unreadable.entries()) == found.items)
    throw Error("no image in ", arguments.train, " can be read");
}

}  // namespace fovea::cli
