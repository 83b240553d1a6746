#include "torch/trained.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "common/batch.hpp"
#include "common/exponential.hpp"
#include "common/pooling.hpp"
#include "common/vectors.hpp"
#include "fovea/random.hpp"

namespace fovea {
namespace {

constexpr const char* state_type = "torch.trained/1";
constexpr Index rows_at_once = 64;

Tensor as_bfloat16(const Tensor& floats) {
  Array<std::uint16_t> halves(floats.shape());
  std::transform(floats.values<float>().begin(), floats.values<float>().end(), halves.data(),
                 [](float value) { return Eigen::bfloat16(value).value; });
  return std::move(halves).freeze();
}

/// Whether each image is held out: a random share of each class, rounded down. Images with an equal
/// nonzero entry in `group_ids` go together, if they all fit the shares of their classes.
std::map<Index, bool> choose_held_out(std::span<const Index> images,
                                      std::span<const Index> group_ids,
                                      Matrix<const std::uint8_t> members, double share,
                                      std::uint64_t seed) {
  struct Group {
    std::vector<Index> images;
    std::map<Index, Index> class_counts;
  };
  std::map<Index, bool> held_out;
  std::vector<Group> groups;
  std::map<Index, std::size_t> group_indices;
  std::vector<std::vector<std::size_t>> groups_by_class(members.cols + 1);
  std::vector<Index> class_sizes(members.cols + 1);
  for (Index row = 0; row < members.rows; ++row) {
    if (!held_out.emplace(images[row], false).second) continue;
    const Index label = std::ranges::find(members.row(row), 1) - members.row(row).begin();
    const auto [entry, is_new] = group_indices.try_emplace(group_ids[row], groups.size());
    const bool starts_group = is_new || group_ids[row] == 0;
    if (starts_group) groups_by_class[label].push_back(groups.size());
    Group& group = starts_group ? groups.emplace_back() : groups[entry->second];
    group.images.push_back(images[row]);
    ++group.class_counts[label];
    ++class_sizes[label];
  }
  std::vector<Index> remaining_counts;
  remaining_counts.reserve(class_sizes.size());
  for (const Index size : class_sizes)
    remaining_counts.push_back(static_cast<Index>(share * static_cast<double>(size) + 1e-6));
  Random random(seed);
  for (std::vector<std::size_t>& indices : groups_by_class) {
    random.shuffle(indices);
    for (const std::size_t index : indices) {
      const auto exceeds_share = [&](const auto& entry) {
        return entry.second > remaining_counts[entry.first];
      };
      if (std::ranges::any_of(groups[index].class_counts, exceeds_share)) continue;
      for (const auto& [label, count] : groups[index].class_counts)
        remaining_counts[label] -= count;
      for (const Index image : groups[index].images) held_out[image] = true;
    }
  }
  return held_out;
}

/// If no row has two classes and some have none, those get an output of their own, after the
/// classes.
void set_targets(Matrix<const std::uint8_t> members, TrainingSet& set) {
  std::vector<Index> counts(members.rows);
  for (Index row = 0; row < members.rows; ++row)
    counts[row] = std::count(members.row(row).begin(), members.row(row).end(), 1);
  set.exclusive = *std::max_element(counts.begin(), counts.end()) <= 1;
  const bool has_none = set.exclusive && std::count(counts.begin(), counts.end(), 0) > 0;
  Array<float> targets({members.rows, members.cols + (has_none ? 1 : 0)}, 0);
  for (Index row = 0; row < members.rows; ++row) {
    std::copy_n(&members(row, 0), members.cols, &targets.matrix()(row, 0));
    if (has_none && counts[row] == 0) targets.matrix()(row, members.cols) = 1;
  }
  set.targets = std::move(targets).freeze();
  if (set.targets.cols() < 2)
    throw Error(
        "all examples are of 1 class, and a classifier needs at least 2. Add images of another "
        "class");
}

}  // namespace

Index TrainedNetwork::side_of(Index length, Index channels) {
  const Index side = std::lround(std::sqrt(length / channels));
  return side * side * channels == length ? side : 0;
}

Rows TrainedNetwork::collect(const Item& item) const {
  const Vectors given = finite_vectors(item);
  if (example_.rank() == 0) return {{"length", Tensor::scalar(given.rows.cols())}};
  require_length(given.rows, example_.row_size());
  const Labels truth = labels_for(item, given);
  std::vector<Index> rows = all_rows(truth.size());
  std::erase_if(rows, [&](Index row) { return truth.ignored.values<std::uint8_t>()[row] != 0; });
  return {
      {"vectors", as_bfloat16(given.rows.select(rows))},
      {"members", members_of(truth, std::ssize(item.classes())).select(rows)},
      {"view", Array<Index>({std::ssize(rows)}, item.view()).freeze()},
      {"group_id",
       Array<Index>({std::ssize(rows)}, static_cast<Index>(item.get_group_id())).freeze()},
      {"is_box", Array<std::uint8_t>({std::ssize(rows)}, given.regions.corners ? 1 : 0).freeze()}};
}

Fit TrainedNetwork::plan(const Round& round) const {
  const auto lengths = round.rows["length"].values<Index>();
  const Index length = *std::max_element(lengths.begin(), lengths.end());
  Start first = start(length, round);
  const Value state(state_type,
                    {{"example", Tensor::of<Index>({first.side, first.side, first.channels})}});
  first.weights.insert(first.weights.begin(),
                       {"pretrained", Tensor::scalar<int>(first.pretrained ? 1 : 0)});
  return {state, Pass{.limits = {{.count = row_limit(length)}}},
          Value("torch.weights/1", std::move(first.weights))};
}

TrainingSet TrainedNetwork::training_set(const Round& round) const {
  const auto members = round.rows["members"].matrix<std::uint8_t>();
  if (members.rows == 0) throw Error("it got no example");
  if (members.rows == row_limit(example_.row_size()))
    round.warn(message("it keeps only ", members.rows, " examples; raise 'cache_mb' for more"));
  TrainingSet set{round.rows["vectors"].reshaped(example_.with_rows(members.rows)), {}};
  set_targets(members, set);

  // The views of an image follow each other in a pass.
  const auto views = round.rows["view"].values<Index>();
  std::vector<Index> images(members.rows);
  std::transform(views.begin(), views.end(), round.rows["item"].values<Index>().begin(),
                 images.begin(), [](Index view, Index item) { return item - view; });
  const std::map<Index, bool> held_out = choose_held_out(
      images, round.rows["group_id"].values<Index>(), members, *hold_out, round.seed);
  const bool are_boxes = round.rows["is_box"].values<std::uint8_t>()[0] != 0;
  Index previous = -1;
  for (Index row = 0; row < members.rows; ++row) {
    const bool starts_example = std::exchange(previous, images[row]) != images[row] || are_boxes;
    if (held_out.at(images[row])) {
      if (starts_example) set.held_out.push_back(row);
    } else if (are_boxes && set.targets.cols() > members.cols &&
               set.targets.matrix<float>()(row, members.cols) == 1) {
      set.background.push_back(row);
    } else {
      (starts_example ? set.examples.emplace_back() : set.examples.back()).push_back(row);
    }
  }
  if (set.examples.empty()) throw Error("it found no positive example");
  return set;
}

Fit TrainedNetwork::update(const Round& round) const {
  if (!round.working) return plan(round);
  const TrainingSet set = training_set(round);
  std::vector<Field> fields = round.working.fields();
  fields.erase(fields.begin());
  fields = train_module(std::move(fields), set,
                        {*epochs, *patience, *batch, *foreground, *learning_rate,
                         round.working["pretrained"].value<int>() != 0, *device, round.seed},
                        round);
  fields.insert(fields.end(), {{"example", round.state["example"]},
                               {"classes", Tensor::scalar<Index>(std::ssize(round.classes()))},
                               {"exclusive", Tensor::scalar<std::uint8_t>(set.exclusive ? 1 : 0)}});
  return {Value(state_type, std::move(fields))};
}

void TrainedNetwork::restore(const Value& state) {
  const auto sizes = expect(state, "example", {DType::i64}, {3}).values<Index>();
  example_ = {1, sizes[0], sizes[1], sizes[2]};
  if (!state.find("classes")) return;
  const Tensor head = expect(state, "head.weight", {DType::f32}, {any_size, any_size});
  class_count_ = state["classes"].value<Index>();
  if (class_count_ < 1 || class_count_ > head.rows()) throw Error("its head has too few outputs");
  feature_count_ = head.cols();
  exclusive_ = state["exclusive"].value<std::uint8_t>() != 0;
  module_ = std::make_unique<Module>(state, *device);
}

void TrainedNetwork::process_batch(std::span<Item> items) const {
  if (!module_) throw Error("it has no weights");
  const Batch all(items, example_.row_size(),
                  [&](const Item& item) { return finite_vectors(item); });
  const Tensor rows = all.rows();
  Array<float> chances({rows.rows(), class_count_});
  Array<float> means({rows.rows(), feature_count_}, 0);
  items[0].parallel_chunks(rows.rows(), rows_at_once, [&](Index first, Index count) {
    const Tensor cells =
        module_->cells(rows.slice(first, count).reshaped(example_.with_rows(count)));
    const Tensor logits = module_->logits(cells);
    for (Index i = 0; i < count; ++i) {
      std::vector own(logits.matrix<float>().row(i).begin(), logits.matrix<float>().row(i).end());
      to_probabilities(own, exclusive_);
      std::copy_n(own.begin(), class_count_, &chances.matrix()(first + i, 0));
      pool_whole(cells, i, 1, means.matrix().row(first + i));
    }
  });
  all.deal(std::move(chances).freeze(), items, scores);
  all.deal(std::move(means).freeze(), items, learnt);
}

}  // namespace fovea
