// Runs each bundled node on generated input of each port's type, so a new node is covered at once.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "common/products.hpp"
#include "common/vectors.hpp"
#include "host/instance.hpp"
#include "registry/registry.hpp"
#include "store/model_file.hpp"
#include "support/support.hpp"

namespace fovea {
namespace {

using host::Kind;

enum class Size { empty, tiny, ordinary };
constexpr std::array sizes{Size::empty, Size::tiny, Size::ordinary};

/// What keeps a node within the few examples here.
const std::map<std::string, testing::Settings> settings_of{
    {"cluster.groups", {{"size", 3}}},
    {"codebook.agglomerative", {{"size", 4}}},
    {"codebook.kmeans", {{"size", 4}}},
    {"codebook.mean_shift", {{"size", 4}}},
    {"codebook.mixture", {{"size", 4}}},
    {"codebook.spectral", {{"size", 4}}},
    {"evaluator.inspection", {{"good", "a"}}},
    {"inspect.novelty", {{"good", "a"}}},
    {"inspect.verdict", {{"good", "a"}}},
    {"match.instances", {{"min_matches", 5}}},
    {"objects.cascade", {{"stumps", 8}, {"negatives", 50}, {"rounds", 1}}},
    {"objects.deformable_parts", {{"max_cells", 16}, {"parts", 1}, {"rounds", 0}}},
    {"onnx.model", {{"weights", NETWORKS "/small.onnx"}, {"size", 32}}},
    {"onnx.resnet", {{"weights", NETWORKS}, {"size", 32}}},
    {"torch.convnet", {{"epochs", 1}, {"filters", 2}}},
    {"torch.finetune", {{"weights", NETWORKS}, {"epochs", 1}, {"after", "layer1"}}},
    {"torch.resnet", {{"weights", NETWORKS}, {"size", 32}}},
};

/// The first tensor of a node's first output for `Example(Size::ordinary, 0)`: a 240 x 160 color
/// image whose top left corner is a flat gray of 200, with six rows of everything else.
struct ExpectedTensor {
  std::vector<Index> shape;  ///< `any_size` stands for any size above 0
  std::optional<double> first_value{};
  std::optional<double> sum{};
  std::optional<double> squared_norm{};
};

constexpr double flat_brightness = 200.0 / 255;
constexpr double tile_corner_sum = 2400;  ///< of the six boxes, which do not overlap

/// With default settings and in the first view, these return their first input.
const std::set<std::string> identity_nodes{"boxes.threshold", "image.crop",
                                           "image.mirror",    "image.random_crop",
                                           "image.resize",    "vector.concatenate"};

const std::map<std::string, ExpectedTensor> expected_tensors{
    {"boxes.draw", {{160, 240, 3}}},
    {"boxes.from_scores", {.shape = {6 * 3, 4}, .sum = 3 * tile_corner_sum}},
    {"boxes.label", {{6, 1}}},
    {"boxes.pool", {{6, 6 * 6 * 4}}},
    {"boxes.sample", {.shape = {2 * 6, 4}, .sum = 2 * tile_corner_sum}},
    {"codebook.channels", {{any_size}}},
    {"descriptor.colour", {{6, 4 * 4 * 6}, flat_brightness}},
    {"descriptor.colour_cells", {{20, 30, 3}, flat_brightness}},
    {"descriptor.colour_histogram", {.shape = {1, 8 * 8 * 8}, .sum = 1}},
    {"descriptor.dense_sift", {{any_size, 128}, 0}},
    {"descriptor.gist", {{1, 4 * 8 * 4 * 4}}},
    {"descriptor.hog", {{1, 20 * 30 * 31}, 0}},
    {"descriptor.hog_cells", {{20, 30, 31}, 0}},
    {"descriptor.lbp", {{1, 2 * 4 * 4 * 59}}},
    {"descriptor.orb", {{6, 256 / 8}}},
    {"descriptor.oriented_edges", {{6, 2 * 8}, 0}},
    {"descriptor.patches", {{6, 8 * 8}}},
    {"descriptor.pixels", {{1, 160 * 240}, flat_brightness}},
    {"descriptor.root", {.shape = {6, 8}, .squared_norm = 6}},
    {"descriptor.segments", {{any_size, any_size}}},
    {"descriptor.sift", {{6, 128}}},
    {"descriptor.tiles", {{19 * 29, 19}}},
    {"descriptor.with_place", {{6, 8 + 2}}},
    {"detector.dog", {{any_size, 4}}},
    {"detector.edges", {{any_size, 4}}},
    {"detector.fast", {{any_size, 4}}},
    {"detector.grid", {{19 * 29, 4}, 8}},
    {"detector.harris", {{any_size, 4}}},
    {"detector.orb", {{any_size, 4}}},
    {"encoder.fisher", {.shape = {1, 2 * 3 * 8}, .squared_norm = 1}},
    {"encoder.histogram", {.shape = {1, 3}, .first_value = 1.0 / 3, .sum = 1}},
    {"encoder.spatial_pyramid", {{6, 3 * (2 * 2 + 4 * 4)}}},
    {"encoder.vlad", {.shape = {1, 3 * 8}, .squared_norm = 1}},
    {"image.blur", {{160, 240, 3}, 200}},
    {"image.convert", {{160, 240, 1}, 200}},
    {"image.equalise", {{160, 240, 3}}},
    {"image.pyramid", {{160, 240, 3}, 200}},
    {"inspect.heat_map", {{160, 240, 3}}},
    {"nms.greedy", {.shape = {6, 4}, .sum = tile_corner_sum}},
    {"nms.soft", {.shape = {6, 4}, .sum = tile_corner_sum}},
    {"nms.vote", {.shape = {6, 4}, .sum = tile_corner_sum}},
    {"objects.faces", {{0, 4}}},
    {"objects.people", {{0, 4}}},
    {"proposals.grid", {{any_size, 4}}},
    {"proposals.selective_search", {{any_size, 4}}},
    {"vector.kernel_map", {{6, 3 * 16}}},
    {"vector.normalise", {.shape = {6, 16}, .squared_norm = 6}},
};

void check_tensor(const Tensor& tensor, const ExpectedTensor& expected) {
  std::vector<::testing::Matcher<Index>> size_matchers;
  size_matchers.reserve(expected.shape.size());
  for (const Index size : expected.shape) {
    size_matchers.push_back(size == any_size ? ::testing::Matcher<Index>(::testing::Gt(0))
                                             : ::testing::Matcher<Index>(size));
  }
  const auto actual_sizes = tensor.shape().sizes();
  ASSERT_THAT(std::vector(actual_sizes.begin(), actual_sizes.end()),
              ElementsAreArray(size_matchers));
  if (!expected.first_value && !expected.sum && !expected.squared_norm) return;
  const std::vector<float> values = elements(as_floats(tensor));
  for (const auto& [name, actual_value, expected_value] :
       {std::tuple("first value", values[0], expected.first_value),
        std::tuple("sum", std::reduce(values.begin(), values.end()), expected.sum),
        std::tuple("squared norm", dot(values, values), expected.squared_norm)}) {
    EXPECT_NEAR(actual_value, expected_value.value_or(actual_value), 1e-3) << name;
  }
}

/// The metric that `tune` selects by default, for each evaluator.
const std::map<std::string, std::string> primary_metrics{
    {"evaluator.classification", "mean_class_accuracy"},
    {"evaluator.coco", "ap"},
    {"evaluator.counts", "count_error"},
    {"evaluator.groups", "purity"},
    {"evaluator.inspection", "roc_auc"},
    {"evaluator.labels", "map"},
    {"evaluator.proposals", "recall"},
    {"evaluator.retrieval", "accuracy"},
    {"evaluator.verification", "roc_auc"},
    {"evaluator.voc", "map"},
};
const std::set<std::string> minimized_metrics{"boxes_per_image", "count_error", "equal_error_rate",
                                              "wrong_matches"};

void check_metrics(const std::string& node, const Report& report) {
  using enum Report::Direction;
  std::vector<std::string> primary_names;
  for (const Report::Metric& metric : report.metrics) {
    EXPECT_EQ(metric.direction, minimized_metrics.contains(metric.name) ? minimize : maximize)
        << metric.name;
    if (metric.is_primary) primary_names.push_back(metric.name);
  }
  EXPECT_THAT(primary_names, ElementsAre(primary_metrics.at(node)));
}

/// An item of one of three classes. An empty one is a 1 x 1 image with no rows of anything.
class Example {
 public:
  Example(Size size, int number)
      : number_(number),
        random_(number),
        rows_(std::array{0, 1, 6}[static_cast<int>(size)]),
        image_(synthetic_image(std::array{1, 3, 240}[static_cast<int>(size)],
                               std::array{1, 2, 160}[static_cast<int>(size)],
                               number % 2 == 0 ? 3 : 1, number)) {}

  testing::Inputs inputs_for(const NodeType& node) {
    testing::Inputs inputs;
    for (const host::PortInfo& port : node.inputs) {
      inputs.emplace_back(port.name, image_);
      inputs.back().value = value_of(port, node.name);
    }
    return inputs;
  }

 private:
  int label(Index row) const { return static_cast<int>((number_ + row) % 3); }

  /// Counts from 0 to 12, higher in the column of each row's class.
  Tensor counts(Index rows, Index length) {
    Array<float> values({rows, length});
    for (Index i = 0; i < rows * length; ++i)
      values[i] = static_cast<float>(random_.below(5) + (i % length == label(i / length) ? 8 : 0));
    return std::move(values).freeze();
  }
  Tensor ids(Index rows) const {
    Array<int> values({rows});
    for (Index row = 0; row < rows; ++row) values[row] = label(row);
    return std::move(values).freeze();
  }
  Tensor row_numbers() const {
    Array<int> values({rows_});
    std::iota(values.data(), values.data() + rows_, 0);
    return std::move(values).freeze();
  }
  Tensor ones(const Shape& shape) const { return Array<float>(shape, 1).freeze(); }

  /// Six boxes that tile the image, or keypoints in their corners.
  Tensor places(bool as_boxes) const {
    std::vector<float> values;
    const auto width = static_cast<float>(image_.width()) / 3;
    const auto height = static_cast<float>(image_.height()) / 2;
    for (int i = 0; i < rows_; ++i) {
      const float x = width * static_cast<float>(i % 3);
      const float y = i < 3 ? 0 : height;
      values.insert(values.end(), {x, y, as_boxes ? x + width : width,
                                   as_boxes ? y + height : static_cast<float>(i)});
    }
    return Tensor::of(std::move(values), {rows_, 4});
  }

  Value value_of(const host::PortInfo& port, const std::string& node) {
    const Index length = node == "torch.finetune" ? 2 * 2 * 8 : 4 * 4;
    const Frame& frame = image_.frame;
    const Regions regions{places(true), frame};
    const Features features{counts(rows_, 8), places(false), frame};
    Maps maps;
    for (const Index side : {8, 16}) {
      const Shape grid{image_.height() / side, image_.width() / side,
                       node == "objects.deformable_parts" ? 31 : 4};
      maps.levels.push_back(
          {random_floats(grid, random_), frame.resized(frame.width / static_cast<double>(side),
                                                       frame.height / static_cast<double>(side))});
    }
    if (port.name == "levels") maps = {{{image_.pixels, frame}}};
    for (const Value& value :
         {image_.value(), Keypoints{features.places, frame}.value(), features.value(), maps.value(),
          Words{ids(rows_), features.places, frame, 3}.value(),
          Assigned{features, counts(3, 8), ids(rows_)}.value(),
          Posteriors{features,
                     {counts(3, 8), ones({3, 8}), ones({3})},
                     row_numbers(),
                     ids(rows_),
                     ones({rows_})}
              .value(),
          Boxes{regions, ids(rows_), ones({rows_}), {}, {}, row_numbers()}.value(),
          Vectors{node == "vector.rbm" ? unit_roots(counts(rows_, length)) : counts(rows_, length),
                  regions}
              .value(),
          Scores{counts(rows_, 3), regions}.value(), Groups{ids(rows_), ones({rows_})}.value(),
          Labels{ids(rows_).reshaped({rows_, 1}), ones({rows_}),
                 Array<std::uint8_t>({rows_}, 0).freeze(), regions}
              .value()}) {
      if (value.type() == port.type) return value;
    }
    throw std::logic_error("this test cannot make a " + port.type);
  }

  int number_;
  Random random_;
  Index rows_;
  Image image_;
};

const Registry& registry() {
  static const Registry bundled({});
  return bundled;
}

std::vector<std::string> bytes_of(const std::vector<Value>& values) {
  std::vector<std::string> all;
  for (const Value& value : values) {
    for (const Field& field : value.fields()) {
      all.emplace_back(field.tensor.bytes().data(), field.tensor.bytes().size());
      EXPECT_TRUE(field.tensor.dtype() != DType::f32 || all_finite(field.tensor.values<float>()))
          << field.name;
    }
  }
  return all;
}

template <class T>
void add_overwritten(const Tensor& tensor, std::initializer_list<T> values,
                     std::vector<Tensor>& all) {
  if (tensor.dtype() != dtype_of<T>() || tensor.size() == 0) return;
  for (const T value : values) {
    for (const Index at : {Index{0}, tensor.size() - 1}) {
      std::vector<T> copy = elements<T>(tensor);
      copy[at] = value;
      all.push_back(Tensor::of(std::move(copy), tensor.shape()));
    }
  }
}

/// Absent, shorter, longer, of another shape or type, and with numbers out of any range.
std::vector<Tensor> damaged_copies(const Tensor& tensor) {
  std::vector<Tensor> all{{},
                          tensor.select({}),
                          tensor.select(std::vector<Index>(tensor.rows() / 2)),
                          tensor.select(std::vector<Index>(2 * tensor.rows())),
                          tensor.reshaped({1, tensor.size()}),
                          Array<std::uint16_t>(tensor.shape(), 1).freeze()};
  add_overwritten<int>(tensor, {-2, 0, 1000, INT32_MAX}, all);
  add_overwritten<Index>(tensor, {-2, 0, 1000, INT64_MAX}, all);
  add_overwritten<float>(tensor, {NAN}, all);
  add_overwritten<double>(tensor, {NAN, 1e300}, all);
  return all;
}

class EveryNode : public ::testing::TestWithParam<std::string> {
 protected:
  Harness create() const {
    const auto own = settings_of.find(type.name);
    Harness node(type.plugin, type.name,
                 own == settings_of.end() ? testing::Settings() : own->second);
    node.set_classes({"a", "b", "c"});
    return node;
  }

  std::vector<testing::Inputs> items(Size size, int count) const {
    std::vector<testing::Inputs> all(count);
    for (int i = 0; i < count; ++i) all[i] = Example(size, i).inputs_for(type);
    return all;
  }

  std::vector<std::string> results(Harness& node) const {
    std::vector<Value> all;
    for (const Size size : sizes) {
      for (const testing::Inputs& inputs : items(size, 2)) {
        for (const Value& output : node.run(inputs, 0, 1)) all.push_back(output);
      }
    }
    return bytes_of(all);
  }

  /// The work succeeds, or gives one of Fovea's messages and not a library's.
  static void expect_result_or_reason(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      EXPECT_THAT(error.what(),
                  Not(::testing::ContainsRegex("OpenCV|XGBoost|LibTorch|std::|vector::|map::")));
    }
  }

  void check_fitting() const {
    for (const Size size : {Size::empty, Size::tiny})
      expect_result_or_reason([&] { create().fit(items(size, 2)); });
    Harness node = create();
    std::vector<testing::Inputs> mixed = items(Size::ordinary, 9);
    mixed.insert(mixed.begin(), {items(Size::empty, 1)[0], items(Size::tiny, 1)[0]});
    const Value state = node.fit(mixed);
    if (type.kind == Kind::reducer) return check_metrics(type.name, Report::from(state));
    EXPECT_TRUE(!type.name.starts_with("classifier.") || node.converged().has_value());

    write_model_file({.graph = "", .states = {{"node", state}}}, folder / "model.fovea");
    Harness reloaded = create();
    reloaded.restore(read_model_file(folder / "model.fovea").states.at("node"));
    EXPECT_EQ(results(reloaded), results(node));

    // A state from a file may be damaged. The sanitizers see what it then does.
    const testing::Inputs probe = items(Size::ordinary, 1)[0];
    for (std::size_t i = 0; i < state.fields().size(); ++i) {
      std::vector<Field> fields = state.fields();
      for (const Tensor& damaged : damaged_copies(state.fields()[i].tensor)) {
        fields[i].tensor = damaged;
        try {
          reloaded.restore(Value(std::string(state.type()), fields));
          reloaded.run(probe);
        } catch (const Error&) {
          continue;
        }
      }
    }
  }

  void check_transform() const {
    Harness node = create();
    Harness other_instance = create();
    const testing::Inputs inputs = items(Size::ordinary, 1)[0];
    const std::vector<Value> outputs = node.run(inputs);
    EXPECT_EQ(results(node), results(other_instance)) << "an output depends on earlier items";
    if (type.outputs.empty())
      return;  // the files that it writes are tested through the command line

    const Tensor tensor = outputs.at(0).fields().at(0).tensor;
    if (identity_nodes.contains(type.name)) {
      const Tensor input = inputs[0].value.fields().at(0).tensor;
      EXPECT_EQ(tensor.shape().text(), input.shape().text());
      EXPECT_EQ(elements(as_floats(tensor)), elements(as_floats(input)));
      return;
    }
    ASSERT_TRUE(expected_tensors.contains(type.name)) << "add the node to 'expected_tensors'";
    check_tensor(tensor, expected_tensors.at(type.name));
  }

  /// Unlike `Harness::list`, it requests only the first output, so the data needs no truth.
  Listing list_items(const std::string& path, const char* predictions_path = nullptr) const {
    std::vector<std::uint8_t> requested_outputs(type.outputs.size());
    requested_outputs[0] = 1;
    host::Services services;
    const host::Instance source({type.code(), type.name, type.default_settings()}, services);
    return source.list(services,
                       {path.c_str(), predictions_path ? FOVEA_TO_EVALUATE : FOVEA_TO_PREDICT,
                        requested_outputs.data(), predictions_path});
  }

  void check_image_source() const {
    Harness node = create();
    fs::create_directories(folder / "set/a");
    EXPECT_EQ(list_items(folder / "set").size(), 0);
    folder.write("set/a/tiny.pgm", "P5 1 1 255\n\x7f");
    folder.write("set/a/usual.pgm", "P5 64 48 255\n" + std::string(64 * 48, 'x'));
    const Listing listing = list_items(folder / "set");
    ASSERT_EQ(listing.size(), 2);
    check_tensor(Image::from(node.load(listing, 0).at(0)).pixels, {{1, 1, 1}, 0x7f});
    check_tensor(Image::from(node.load(listing, 1).at(0)).pixels,
                 {{48, 64, 1}, 'x', 48 * 64 * 'x'});
  }

  /// Text files number pixels from 1, and include the last one.
  void check_detection_source() const {
    for (const char* directory : {"truth", "detections"})
      fs::create_directories(folder / directory);
    folder.write("truth/image.txt", "a 11 21 30 40\n");
    folder.write("detections/image.txt", "a 0.5 13 23 32 42\n");
    std::vector<Field> fields =
        list_items(folder / "truth", (folder / "detections").c_str()).value().fields();
    fields.push_back({"class_map", Tensor::of<int>({0})});
    const Listing listing = Listing::from(Value(Listing::type, fields));
    ASSERT_EQ(listing.size(), 1);
    const std::vector<Value> outputs = create().load(listing, 0);
    const Boxes detections = Boxes::from(outputs.at(0));
    EXPECT_THAT(elements(detections.regions.corners), ElementsAre(12, 22, 32, 42));
    EXPECT_THAT(elements<double>(detections.exact), ElementsAre(12, 22, 20, 20, 400, 0.5));
    EXPECT_THAT(elements(Boxes::from(outputs.at(1)).regions.corners), ElementsAre(10, 20, 30, 40));
  }

  /// Whole videos are tested through the command line.
  void check_stream() const {
    host::Services services;
    const host::Instance stream({type.code(), type.name, type.default_settings()}, services);
    for (const char* bytes : {"", "RIFF"}) {
      EXPECT_THROW(stream.open(services, folder.write("clip" + type.suffixes.at(0), bytes)), Error);
    }
  }

  const NodeType& type = registry().find(GetParam());
  TemporaryFolder folder;
};

TEST_P(EveryNode, TakesEmptyTinyAndOrdinaryInput) {
  if (type.kind == Kind::estimator || type.kind == Kind::reducer) return check_fitting();
  if (type.name == "dataset.scored") return check_detection_source();
  if (type.kind == Kind::source) return check_image_source();
  if (type.kind == Kind::stream) return check_stream();
  check_transform();
}

TEST(BundledNodes, MarkClassNamesAsLiteral) {
  const std::set<std::string> class_name_params{"background", "class_weights", "good"};
  for (const NodeType& node : registry().nodes()) {
    for (const host::ParamInfo& param : node.params) {
      if (!class_name_params.contains(param.name) || param.default_value.texts.empty()) continue;
      EXPECT_TRUE(param.is_literal) << node.name << ": " << param.name;
    }
  }
}

std::vector<std::string> node_names() {
  std::vector<std::string> names;
  for (const NodeType& node : registry().nodes()) names.push_back(node.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Bundled, EveryNode, ::testing::ValuesIn(node_names()),
                         [](const auto& each) {
                           std::string name = each.param;
                           std::replace(name.begin(), name.end(), '.', '_');
                           return name;
                         });

}  // namespace
}  // namespace fovea
