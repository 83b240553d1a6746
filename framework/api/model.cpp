#include "fovea/model.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "fovea/alpha.hpp"
#include "fovea/rows.hpp"
#include "graph/load.hpp"
#include "jobs/predict.hpp"

namespace fovea {
namespace {

/// Whether an image could outlive the call, in a serial node or in an output.
bool may_keep_images(const Graph& graph, const Plan& plan) {
  const auto is_small = [&](const GraphOutput& output) {
    const std::string& type = graph.output_info(output.from).type;
    return type == Scores::type || type == Boxes::type;
  };
  return !std::all_of(graph.outputs.begin(), graph.outputs.end(), is_small) ||
         std::any_of(plan.steps.begin(), plan.steps.end(), std::mem_fn(&Step::stays_home));
}

/// Shares the caller's memory unless `must_copy` is set or the pixels have row padding or alpha.
Image image_of(const Pixels& pixels, bool must_copy) {
  const auto [data, width, height, channels, row_bytes, dtype] = pixels;
  if (!data || width <= 0 || height <= 0) throw Error("the image is empty");
  if (channels != 1 && channels != 3 && channels != 4) {
    throw Error("an image has 1, 3 or 4 channels, not ", channels);
  }
  Tensor tensor = Tensor::view(dtype, {height, width, channels}, data, nullptr);
  const Index packed_row_bytes = tensor.row_bytes();
  if (row_bytes != 0 && row_bytes < packed_row_bytes)
    throw Error("row_bytes is less than a row of pixels");
  const Index stride = std::max(row_bytes, packed_row_bytes);
  // Compositing makes a copy of its own.
  if (stride > packed_row_bytes || (must_copy && channels != 4)) {
    Array<std::uint8_t> copy({height, packed_row_bytes});
    for (Index y = 0; y < height; ++y) {
      std::memcpy(copy.matrix().row(y).data(), static_cast<const char*>(data) + y * stride,
                  packed_row_bytes);
    }
    const Tensor bytes = std::move(copy).freeze();
    tensor = {dtype, tensor.shape(), bytes.bytes().data(), bytes.owner()};
  }
  return Image::from(Image::original(composite_on_white(tensor)).value());
}

/// Callers handle Error, from which FatalError and std::bad_alloc do not derive.
template <class Function>
auto translate_fatal_errors(const Function& function) {
  try {
    return function();
  } catch (const FatalError& error) {
    throw ResourceError(error.what());
  } catch (const std::bad_alloc&) {
    throw ResourceError("out of memory");
  }
}

}  // namespace

struct Model::Loaded {
  Loaded(const fs::path& file, const ModelOptions& options)
      : graph(load_model(file,
                         {std::make_shared<Registry>(options.plugin_paths), options.overrides})),
        session({.threads = options.threads}) {
    const std::string& reads = graph.output_info({graph.source_id(), 0}).type;
    if (reads != Image::type) throw Error(file.string(), " reads ", reads, ", not images");
    session.set_classes(graph.classes);
    program = std::make_unique<Program>(graph, Goal{prediction_ports(graph)}, session, graph.seed);
    keeps_images = may_keep_images(graph, program->plan());
  }

  Graph graph;
  Session session;
  std::unique_ptr<Program> program;
  bool keeps_images = true;
};

Model Model::load(const fs::path& file, const ModelOptions& options) {
  return Model(translate_fatal_errors([&] { return std::make_shared<Loaded>(file, options); }));
}

const std::vector<std::string>& Model::classes() const {
  return loaded_->graph.classes;
}

Prediction Model::predict(const Pixels& pixels) const {
  return translate_fatal_errors([&] {
    return prediction_of(
        loaded_->graph,
        loaded_->program->results_of({.name = "an image in memory",
                                      .given = image_of(pixels, loaded_->keeps_images).value()}));
  });
}

DType Model::opencv_dtype(int depth) {
  switch (depth) {
    case 0:
      return DType::u8;
    case 2:
      return DType::u16;
    case 5:
      return DType::f32;
    default:
      throw Error("a cv::Mat image must have the depth CV_8U, CV_16U or CV_32F");
  }
}

}  // namespace fovea
