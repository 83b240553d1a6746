#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/value.hpp"

namespace fovea {

enum class Purpose {
  train = FOVEA_TO_TRAIN,
  evaluate = FOVEA_TO_EVALUATE,
  predict = FOVEA_TO_PREDICT
};

/// What a source finds at a path: the items and their truth, in a stable order.
///
/// A format with ids of its own may add the texts "ids" (one an item) and "class_ids" (one for each
/// of `classes`), as JSON; results are written with them. The texts "groups" (one an item) keep
/// items together in splits. For `load`, the host adds the i32 tensor "class_map": the place in the
/// run's class table of each class that `list` named, or -1.
struct Listing {
  static constexpr const char* type = "fovea.listing/1";

  Tensor names;         ///< u8: the items' names, usually paths, end to end
  Tensor name_starts;   ///< i64, items + 1
  Tensor classes;       ///< texts
  Tensor labels;        ///< i32; in `load` they index the run's class table, not `classes`
  Tensor label_starts;  ///< i64, items + 1
  Value record{};       ///< the whole value, for tensors that the source added

  Index size() const { return name_starts.size() - 1; }
  std::string_view name(Index item) const {
    const auto part = part_of(names.bytes(), name_starts, item);
    return {part.data(), part.size()};
  }
  std::span<const int> labels_of(Index item) const {
    return part_of(labels.values<int>(), label_starts, item);
  }

  Value value() const {
    std::vector<Field> fields{{"names", names},
                              {"name_starts", name_starts},
                              {"classes", classes},
                              {"labels", labels},
                              {"label_starts", label_starts}};
    for (Field& field : record.fields()) {
      const auto same_name = [&](const Field& other) { return other.name == field.name; };
      if (std::none_of(fields.begin(), fields.end(), same_name)) fields.push_back(std::move(field));
    }
    return {type, std::move(fields)};
  }
  static Listing from(const Value& value) {
    const Tensor starts = expect(value, "name_starts", {DType::i64}, {any_size});
    return {value["names"],
            starts,
            value["classes"],
            value["labels"],
            expect(value, "label_starts", {DType::i64}, {starts.size()}),
            value};
  }

 private:
  template <class T>
  static std::span<const T> part_of(std::span<const T> all, const Tensor& starts, Index item) {
    const auto ends = starts.slice(item, 2).values<Index>();
    if (ends[0] < 0 || ends[1] < ends[0] || ends[1] > std::ssize(all)) {
      throw Error("the listing's entry ", item, " is out of range");
    }
    return all.subspan(ends[0], ends[1] - ends[0]);
  }
};

class ListingBuilder {
 public:
  void add(std::string_view name, std::span<const std::string> classes = {}) {
    names_.insert(names_.end(), name.begin(), name.end());
    name_starts_.push_back(std::ssize(names_));
    for (const std::string& label : classes) labels_.push_back(add_class(label));
    label_starts_.push_back(std::ssize(labels_));
  }

  /// Names a class, even if no item has it, and returns its place in the listing's `classes`.
  int add_class(const std::string& name) {
    const auto [entry, is_new] = class_ids_.try_emplace(name, static_cast<int>(classes_.size()));
    if (is_new) classes_.push_back(name);
    return entry->second;
  }

  /// `extra` holds whatever else the source's `load` needs.
  Listing finish(std::vector<Field> extra = {}) && {
    return {Tensor::of(std::move(names_)),        Tensor::of(std::move(name_starts_)),
            Tensor::of_texts(classes_),           Tensor::of(std::move(labels_)),
            Tensor::of(std::move(label_starts_)), Value(Listing::type, std::move(extra))};
  }

 private:
  std::vector<std::uint8_t> names_;
  std::vector<Index> name_starts_{0};
  std::vector<std::string> classes_;
  std::map<std::string, int> class_ids_;
  std::vector<int> labels_;
  std::vector<Index> label_starts_{0};
};

}  // namespace fovea
