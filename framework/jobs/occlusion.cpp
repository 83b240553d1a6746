#include "jobs/occlusion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/rows.hpp"
#include "jobs/predict.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

template <class T>
class Coverer {
 public:
  explicit Coverer(const Image& image) : image_(image) {
    const auto values = image.pixels.values<T>();
    std::array<double, 3> sums{};
    for (Index i = 0; i < std::ssize(values); i += image.channels()) {
      for (Index c = 0; c < image.channels(); ++c) sums[c] += values[i + c];
    }
    for (int c = 0; c < 3; ++c)
      mean_[c] = static_cast<T>(sums[c] / static_cast<double>(image.width() * image.height()));
  }

  /// `centre` and `side` are shares of the image.
  Image operator()(Point centre, double side) const {
    const auto covered = [&](double middle, Index size) {
      const auto edge = [&](double share) {
        return std::clamp<Index>(std::lround(share * static_cast<double>(size)), 0, size);
      };
      return std::pair(edge(middle - side / 2), edge(middle + side / 2));
    };
    const auto [top, bottom] = covered(centre.y, image_.height());
    const auto [left, right] = covered(centre.x, image_.width());
    Array<T> pixels(image_.pixels.shape());
    std::copy_n(image_.pixels.values<T>().data(), image_.pixels.size(), pixels.data());
    for (Index y = top; y < bottom; ++y) {
      for (Index x = left; x < right; ++x)
        std::copy_n(mean_.begin(), image_.channels(), &pixels.matrix()(y, x * image_.channels()));
    }
    return {std::move(pixels).freeze(), image_.frame};
  }

 private:
  Image image_;
  std::array<T, 3> mean_{};
};

std::function<Image(Point, double)> coverer_of(const Image& image) {
  if (image.pixels.dtype() == DType::u8) return Coverer<std::uint8_t>(image);
  if (image.pixels.dtype() == DType::u16) return Coverer<std::uint16_t>(image);
  return Coverer<float>(image);
}

Occlusion occlusion_of(const Image& image, std::string_view name, const Graph& graph,
                       const Program& classifier, const OcclusionOptions& options) {
  const auto scores_of = [&](const Image& given) {
    const Tensor scores =
        Scores::from(classifier.results_of({.name = name, .given = given.value()})[0]).rows;
    if (scores.shape() != Shape{1, std::ssize(graph.classes)})
      throw Error("the prediction is not one score for each class");
    return std::vector(scores.values<float>().begin(), scores.values<float>().end());
  };
  const std::vector<float> whole = scores_of(image);
  const auto label = options.label.empty()
                         ? std::max_element(whole.begin(), whole.end()) - whole.begin()
                         : std::find(graph.classes.begin(), graph.classes.end(), options.label) -
                               graph.classes.begin();
  const auto cover = coverer_of(image);
  Array<float> drops({options.steps, options.steps});
  classifier.session().parallel_for(options.steps * options.steps, [&](Index i) {
    if (classifier.session().cancelled()) throw Error("cancelled");
    const auto [row, column] = std::div(static_cast<int>(i), options.steps);
    drops[i] = whole[label] -
               scores_of(cover({(column + 0.5) / options.steps, (row + 0.5) / options.steps},
                               options.patch))[label];
  });
  return {image, graph.classes[label], whole[label], std::move(drops).freeze()};
}

}  // namespace

Skipped occlude(const Graph& graph, Inputs& inputs, const OcclusionOptions& options,
                Session& session,
                const std::function<void(const Ticket&, const Occlusion&)>& sink) {
  const PortId source{graph.source_id(), 0};
  if (graph.outputs.empty() || graph.output_info(prediction_ports(graph)[0]).type != Scores::type ||
      graph.output_info(source).type != Image::type) {
    throw UsageError(graph.file, " is not a classifier of images");
  }
  if (inputs.has_stream()) throw UsageError("it explains images, not videos");
  if (!options.label.empty() &&
      std::count(graph.classes.begin(), graph.classes.end(), options.label) == 0) {
    throw UsageError("the model has no class '", options.label, "'",
                     suggestion(options.label, graph.classes));
  }
  session.set_classes(graph.classes);
  const Program reader(graph, {{source}}, session, graph.seed);
  const Program classifier(graph, {{prediction_ports(graph)[0]}}, session, graph.seed);
  const Feed feed = inputs.feed();
  Skipped skipped;
  Index done = 0;
  bool any = false;
  while (const std::optional<Ticket> ticket = feed.next()) {
    session.report_progress("explaining", done++, feed.total);
    std::optional<Occlusion> found;
    try {
      found = occlusion_of(Image::from(reader.results_of(*ticket)[0]), ticket->name, graph,
                           classifier, options);
    } catch (const Error& error) {
      if (session.cancelled()) throw;
      skipped.add(*ticket, error.what(), session);
      continue;
    }
    sink(*ticket, *found);
    any = true;
  }
  if (!any) throw Error("every image failed");
  return skipped;
}

}  // namespace fovea
