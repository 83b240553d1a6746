#include "common/window_examples.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "common/suppression.hpp"

namespace fovea {
namespace {

constexpr Index longest_window = 1024;
/// An object is a positive if some window overlaps it this much.
constexpr float least_positive_overlap = 0.5F;
/// Among windows that overlap it this much, the model so far picks its favourite.
constexpr float latent_overlap = 0.7F;

float overlap_of_sizes(const Box& a, const Box& b) {
  return iou({0, 0, a.width(), a.height()}, {0, 0, b.width(), b.height()});
}

/// One false find lights up dozens of neighbouring windows, which would crowd out all others.
std::vector<Miner::Candidate> peaks(std::vector<Miner::Candidate> found,
                                    const std::vector<WindowPlaces::Places>& places) {
  constexpr Index most_looked_at = 1000;
  const auto last = found.begin() + std::min(std::ssize(found), most_looked_at);
  std::partial_sort(found.begin(), last, found.end(), Miner::Candidate::is_harder);
  found.erase(last, found.end());
  std::vector<Box> boxes;
  std::vector<float> scores;
  for (const auto& [score, key] : found) {
    boxes.push_back(WindowPlaces::box_of(places, key));
    scores.push_back(score);
  }
  std::vector<Miner::Candidate> kept;
  for (const Index i : greedy_nms(boxes, scores, std::vector<int>(boxes.size()), Overlap::iou, 0.4F,
                                  most_looked_at))
    kept.push_back(found[i]);
  return kept;
}

}  // namespace

Field box_sizes(const Boxes& truth, const Frame& frame) {
  std::vector<float> sizes;
  for (const TruthBox& object : truth_in(truth, frame)) {
    if (object.usable)
      sizes.insert(sizes.end(),
                   {static_cast<float>(object.label), object.box.width(), object.box.height()});
  }
  const Shape shape{std::ssize(sizes) / 3, 3};
  return {"boxes.size", Tensor::of(std::move(sizes), shape)};
}

std::vector<std::vector<Point>> sizes_by_class(const Round& round) {
  const auto measured = round.rows["boxes.size"].matrix<float>();
  if (measured.rows == 0) throw Error("the training images have no usable box");
  std::vector<std::vector<Point>> sizes(round.classes().size());
  for (Index i = 0; i < measured.rows; ++i)
    sizes.at(static_cast<std::size_t>(measured(i, 0))).push_back({measured(i, 1), measured(i, 2)});
  return sizes;
}

std::vector<std::pair<int, WindowShape>> shapes_in(const Value& state) {
  const auto table = expect(state, "shapes", {DType::i64}, {any_size, 3}).matrix<Index>();
  std::vector<std::pair<int, WindowShape>> shapes;
  for (Index i = 0; i < table.rows; ++i) {
    const WindowShape shape{table(i, 1), table(i, 2)};
    if (std::min(shape.rows, shape.cols) < 1 || std::max(shape.rows, shape.cols) > longest_window)
      throw Error("a window's shape is out of range");
    shapes.emplace_back(static_cast<int>(table(i, 0)), shape);
  }
  return shapes;
}

void warn_of_unlearnt_classes(const Round& round) {
  const auto shapes = shapes_in(round.state);
  std::set<int> learnt;
  for (Index model = 0; model < std::ssize(shapes); ++model) {
    if (Miner::had_positives(round, model)) learnt.insert(shapes[model].first);
  }
  for (const auto& [label, shape] : shapes) {
    if (!learnt.contains(label))
      round.warn(message("every '", round.classes()[label],
                         "' is too small for a window; enlarge the images"));
  }
}

WindowExamples::WindowExamples(const Boxes& truth, const Frame& frame, double negative_overlap,
                               std::uint64_t seed)
    : frame_(frame),
      negative_overlap_(negative_overlap),
      random_(seed),
      objects_(truth_in(truth, frame)),
      choices_(objects_.size(), {{false, least_positive_overlap}}) {}

void WindowExamples::Choice::consider(float overlap, std::span<const float> scores, Index its_model,
                                      Index its_key) {
  const bool by_score = !scores.empty() && overlap >= latent_overlap;
  const std::pair offered(by_score, by_score ? scores[its_key] : overlap);
  if (offered > merit) *this = {offered, its_model, its_key};
}

bool WindowExamples::could_be_positive(int label, const Box& window) const {
  return std::any_of(objects_.begin(), objects_.end(), [&](const TruthBox& object) {
    return object.label == label && object.usable &&
           overlap_of_sizes(window, object.box) >= least_positive_overlap;
  });
}

std::vector<Miner::Candidate> WindowExamples::sort(Index model, int label,
                                                   const std::vector<WindowPlaces::Places>& places,
                                                   std::span<const float> scores, float floor) {
  std::vector<std::size_t> own;
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    if (objects_[i].label == label) own.push_back(i);
  }
  std::vector<Miner::Candidate> negatives;
  const auto is_hard = [&](Index key) { return scores.empty() || scores[key] > floor; };
  WindowPlaces::for_each(
      places, [&](Index key) { return !own.empty() || is_hard(key); },
      [&](Index key, const Box& box) {
        float most = 0;
        for (const std::size_t i : own) {
          const Box& object = objects_[i].box;
          if (intersection(box, object) == 0) continue;
          most = std::max(
              most, (objects_[i].usable ? iou : share_of_smaller)(box.clipped(frame_), object));
          if (objects_[i].usable) choices_[i].consider(iou(box, object), scores, model, key);
        }
        if (most >= negative_overlap_ || !is_hard(key)) return;
        negatives.push_back(
            {scores.empty() ? static_cast<float>(random_.uniform()) : scores[key], key});
      });
  return scores.empty() ? negatives : peaks(std::move(negatives), places);
}

std::vector<Index> WindowExamples::near_misses(int label,
                                               const std::vector<WindowPlaces::Places>& places,
                                               Index count) {
  constexpr float least_overlap = 0.75F;
  std::vector<Index> keys;
  for (const TruthBox& object : objects_) {
    if (object.label != label || !object.usable) continue;
    std::vector<WindowPlaces::Places> levels = places;
    std::erase_if(levels, [&](const auto& level) {
      return overlap_of_sizes(level.first_box, object.box) < least_overlap;
    });
    std::vector<Index> near;
    WindowPlaces::for_each(
        levels, [](Index /*key*/) { return true; },
        [&](Index key, const Box& box) {
          if (iou(box, object.box) >= least_overlap) near.push_back(key);
        });
    random_.shuffle(near);
    keys.insert(keys.end(), near.begin(), near.begin() + std::min(count, std::ssize(near)));
  }
  return keys;
}

std::vector<Index> WindowExamples::positives(Index model) const {
  std::vector<Index> keys;
  for (const Choice& choice : choices_) {
    if (choice.model == model) keys.push_back(choice.key);
  }
  return keys;
}

}  // namespace fovea
