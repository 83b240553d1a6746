// A libFuzzer target for each of Fovea's own parsers, chosen by $FOVEA_FUZZ. Each may refuse its
// input with an Error. Any other exception, a sanitizer's report, or too much time or memory is a
// finding.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "datasets/cifar.hpp"
#include "datasets/coco.hpp"
#include "datasets/csv.hpp"
#include "datasets/file_kinds.hpp"
#include "datasets/idx.hpp"
#include "datasets/label_files.hpp"
#include "datasets/results.hpp"
#include "datasets/unread_annotations.hpp"
#include "datasets/yolo_config.hpp"
#include "graph/load.hpp"
#include "graph/save.hpp"
#include "networks/safetensors.hpp"
#include "store/bundle.hpp"
#include "store/zip.hpp"

namespace fovea {
namespace {

/// In the current folder.
fs::path file_of(const char* name, std::string_view bytes) {
  fs::remove(name);  // truncating would wait for the disk
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

/// For formats of two files.
std::pair<std::string_view, std::string_view> halves_of(std::string_view bytes) {
  constexpr std::string_view divider = "\n====\n";
  const std::size_t at = std::min(bytes.find(divider), bytes.size());
  return {bytes.substr(0, at), bytes.substr(std::min(at + divider.size(), bytes.size()))};
}

Tensor tensor_of(std::string_view bytes) {
  return Tensor::of(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

void may_refuse(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
}

void walk(const Listing& listing) {
  for (Index item = 0; item < listing.size(); ++item) {
    listing.name(item);
    Boxes::from(truth_of(listing, item, {640, 480}).value());
  }
}

void walk(const AnnotatedImage& image) {
  walk(listing_of({{image}}, {}));
}

const LoadOptions& load_options() {
  static const LoadOptions options{std::make_shared<Registry>(std::vector<fs::path>()), {}, true};
  return options;
}

void graph(std::string_view bytes) {
  resolved_yaml(load_graph(file_of("graph.yaml", bytes), load_options()));
}

void model(std::string_view bytes) {
  load_model(file_of("model.fovea", bytes), load_options());
}

/// A model's records of its tensors, which a whole file's checksums would shield; and the cache's
/// entries.
void tensors(std::string_view bytes) {
  unbundle(tensor_of(bytes), Key());
  static const std::vector<ZipEntry> others = [] {
    const ZipReader sample("sample.fovea");
    std::vector<ZipEntry> entries;
    for (const char* name : {"graph.yaml", "classes.npy", "training_ids.npy"})
      entries.push_back({name, "", sample.read(name)});
    return entries;
  }();
  const auto [manifest, tensor] = halves_of(bytes);
  std::vector<ZipEntry> entries = others;
  entries.insert(entries.end(),
                 {{"manifest.json", std::string(manifest)}, {"tensor.npy", std::string(tensor)}});
  write_zip(entries, "model.fovea");
  read_model_file("model.fovea");
}

void idx(std::string_view bytes) {
  const auto [images, labels] = halves_of(bytes);
  file_of("labels.idx1", labels);
  walk(read_idx(file_of("images.idx3", images), true));
}

void cifar(std::string_view bytes) {
  const auto [names, batch] = halves_of(bytes);
  file_of("batches.meta.txt", names);
  walk(read_cifar(file_of("batch.bin", batch), Purpose::train));
}

/// With the other code that reads arbitrary files in a directory of images.
void csv(std::string_view bytes) {
  const fs::path table = file_of("table.csv", bytes);
  read_stored_image_size(table);
  ListingBuilder builder;
  builder.add("cat/a.jpg", std::array<std::string, 1>{"cat"});
  builder.add("dog/b.jpg", std::array<std::string, 1>{"dog"});
  const DirectoryListing directory{std::move(builder).finish(), {table}, 0, ""};
  find_annotation_files(directory);
  has_conflicting_labels(table, directory.listing);
  for (const bool with_classes : {false, true})
    may_refuse([&] { walk(read_csv(table, {with_classes, with_classes, ""}, {})); });
}

/// With the other boxes that are lines of text.
void yolo(std::string_view bytes) {
  const auto halves = halves_of(bytes);
  const fs::path lines = file_of("image.txt", halves.second);
  may_refuse([&] { read_text_boxes(lines, bytes.size() % 2 == 0); });
  const fs::path config = file_of("data.yaml", halves.first);
  may_refuse([&] { yolo_split(config, Purpose::evaluate); });
  may_refuse([&] { infer_keypoint_value_count({&lines, 1}); });
  walk(read_yolo(lines, {read_class_names(config), read_keypoint_value_count(config)}));
}

void voc(std::string_view bytes) {
  walk(read_voc(file_of("image.xml", bytes)));
}

/// With its results, and LabelMe's JSON.
void coco(std::string_view bytes) {
  const auto [truth, results] = halves_of(bytes);
  const fs::path file = file_of("truth.json", truth);
  may_refuse([&] { walk(read_labelme(file)); });
  const AnnotatedSet set = read_coco(file, false, {});
  const Listing listing = listing_of(set, {});
  walk(listing);
  read_results(file_of("results.json", results), set, listing.classes.texts(), {});
}

void safetensors(std::string_view bytes) {
  read_safetensors(bytes);
}

auto chosen_target() {
  const std::map<std::string, void (*)(std::string_view)> targets{
      {"graph", graph},     {"model", model},
      {"tensors", tensors}, {"idx", idx},
      {"cifar", cifar},     {"csv", csv},
      {"yolo", yolo},       {"voc", voc},
      {"coco", coco},       {"safetensors", safetensors}};
  const char* name = std::getenv("FOVEA_FUZZ");
  return targets.at(name ? name : "");
}

}  // namespace
}  // namespace fovea

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto target = fovea::chosen_target();
  fovea::may_refuse([&] { target({data, size}); });
  return 0;
}
