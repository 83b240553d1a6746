// The standard types that have one row per image, or one per box.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "fovea/frame.hpp"

namespace fovea {

/// The boxes that rows describe. Absent corners mean one row for the whole image.
struct Regions {
  Tensor corners;  ///< f32, n x 4: x1, y1, x2, y2; continuous and half-open
  Frame frame;

  /// The same boxes in another frame of the same original, each enclosing its turned corners.
  Regions in_frame(const Frame& target) const {
    if (target.affine == frame.affine) return {corners, target};
    const auto from = corners.matrix<float>();
    Array<float> moved({from.rows, 4});
    for (Index i = 0; i < from.rows; ++i) {
      std::array<float, 4> box{INFINITY, INFINITY, -INFINITY, -INFINITY};
      for (const int corner : {0, 1, 2, 3}) {
        const Point p = target.from_original(
            frame.to_original({from(i, corner & 2), from(i, corner % 2 == 0 ? 1 : 3)}));
        const auto x = static_cast<float>(p.x);
        const auto y = static_cast<float>(p.y);
        box = {std::min(box[0], x), std::min(box[1], y), std::max(box[2], x), std::max(box[3], y)};
      }
      std::copy(box.begin(), box.end(), &moved[4 * i]);
    }
    return {std::move(moved).freeze(), target};
  }

  /// In the coordinates of the upright original. The frame's extent then says nothing.
  Regions in_original() const { return in_frame({}); }

  /// A value of `fields` that carries these regions by reference.
  Value carried_by(const char* type, std::vector<Field> fields) const {
    if (corners) fields.insert(fields.end(), {{"corners", corners}, {"frame", frame.tensor()}});
    return {type, std::move(fields)};
  }
  static Regions in(const Value& value, Index rows) {
    if (!value.find("corners")) return {};
    return {expect(value, "corners", {DType::f32}, {rows, 4}), Frame::in(value)};
  }
};

/// Proposals, detections or truth. Every tensor but the corners may be absent.
struct Boxes {
  static constexpr const char* type = "fovea.boxes/1";

  enum Flag : std::uint8_t {
    difficult = 1,        ///< truth that need not be found
    crowd = 2,            ///< truth that covers many objects
    no_area = 4,          ///< truth that is scored but not trained on
    below_threshold = 8,  ///< a detection that counts for average precision, but is not reported
  };

  Regions regions;
  Tensor classes{};  ///< i32, n
  Tensor scores{};   ///< f32, n
  Tensor flags{};    ///< u8, n
  /// f64, n x 6: x, y, width, height, area and score as a file gave them, in the original's frame.
  /// Scoring prefers them, since rounding to f32 would turn its ties.
  Tensor exact{};
  Tensor origins{};  ///< i32, n: the row of the vectors or scores that each box came from
  /// f32, n x 8: x and y of the four corners of a flat object, in the original's frame.
  Tensor outlines{};

  Index size() const { return regions.corners.rows(); }
  bool has_flag(Index box, unsigned any_of) const {
    return flags && (flags.values<std::uint8_t>()[box] & any_of) != 0;
  }

  /// These boxes alone, in this order.
  Boxes select(std::span<const Index> rows) const {
    return {{regions.corners.select(rows), regions.frame},
            classes.select(rows),
            scores.select(rows),
            flags.select(rows),
            exact.select(rows),
            origins.select(rows),
            outlines.select(rows)};
  }

  Value value() const {
    return {type,
            {{"corners", regions.corners},
             {"frame", regions.frame.tensor()},
             {"classes", classes},
             {"scores", scores},
             {"flags", flags},
             {"exact", exact},
             {"origins", origins},
             {"outlines", outlines}}};
  }
  static Boxes from(const Value& value) {
    const Index count = value["corners"].rows();
    const auto optional = [&](const char* name, DType dtype, std::initializer_list<Index> axes) {
      return value.find(name) ? expect(value, name, {dtype}, axes) : Tensor();
    };
    return {Regions::in(value, count),
            optional("classes", DType::i32, {count}),
            optional("scores", DType::f32, {count}),
            optional("flags", DType::u8, {count}),
            optional("exact", DType::f64, {count, 6}),
            optional("origins", DType::i32, {count}),
            optional("outlines", DType::f32, {count, 8})};
  }
};

struct Vectors {
  static constexpr const char* type = "fovea.vectors/1";

  Tensor rows;  ///< f32, n x length
  Regions regions{};
  Tensor layout{};  ///< i64: height, width and channels, if a row is such a grid; for pictures

  /// One vector for the whole image.
  static Vectors single(std::vector<float> values) {
    const Shape shape{1, std::ssize(values)};
    return {Tensor::of(std::move(values), shape)};
  }
  /// One vector of all the cells, which remembers their layout.
  static Vectors flattened(const Tensor& cells) {
    const Shape& shape = cells.shape();
    return {
        cells.reshaped({1, cells.size()}), {}, Tensor::of<Index>({shape[0], shape[1], shape[2]})};
  }
  Matrix<const float> matrix() const { return rows.matrix<float>(); }

  Value value() const { return regions.carried_by(type, {{"rows", rows}, {"layout", layout}}); }
  static Vectors from(const Value& value) {
    const Tensor rows = expect(value, "rows", {DType::f32}, {any_size, any_size});
    return {rows, Regions::in(value, rows.rows()), value.find("layout")};
  }
};

struct Scores {
  static constexpr const char* type = "fovea.scores/1";

  Tensor rows;  ///< f32, n x classes; higher is likelier, and the first of equals wins
  Regions regions{};
  /// u8, n x classes, where a row may have several labels: 1 for each that it has.
  Tensor chosen{};
  /// f32, n, where a row may be of no class: the score of that answer, which must beat all others.
  Tensor rest{};
  std::string rest_name = "unknown";

  Matrix<const float> matrix() const { return rows.matrix<float>(); }
  bool is_rest(Index row) const {
    const auto scores = matrix().row(row);
    return rest && std::all_of(scores.begin(), scores.end(),
                               [&](float score) { return score < rest.values<float>()[row]; });
  }

  Value value() const {
    const Tensor name = rest ? Tensor::of_texts({&rest_name, 1}) : Tensor();
    return regions.carried_by(
        type, {{"rows", rows}, {"chosen", chosen}, {"rest", rest}, {"rest_name", name}});
  }
  static Scores from(const Value& value) {
    const Vectors all = Vectors::from(value);
    Scores scores{all.rows, all.regions};
    if (value.find("chosen"))
      scores.chosen = expect(value, "chosen", {DType::u8}, {all.rows.rows(), all.rows.cols()});
    if (value.find("rest")) {
      scores.rest = expect(value, "rest", {DType::f32}, {all.rows.rows()});
      scores.rest_name = value["rest_name"].texts().at(0);
    }
    return scores;
  }
};

/// Membership of groups that were found without labels.
struct Groups {
  static constexpr const char* type = "fovea.groups/1";

  Tensor ids;        ///< i32, n, from 0
  Tensor distances;  ///< f32, n: from the middle of the group

  Value value() const { return {type, {{"ids", ids}, {"distances", distances}}}; }
  static Groups from(const Value& value) {
    const Tensor ids = expect_indices(value, "ids", any_size, INT32_MAX);
    return {ids, expect(value, "distances", {DType::f32}, {ids.rows()})};
  }
};

struct Labels {
  static constexpr const char* type = "fovea.labels/1";

  Tensor classes;  ///< i32, n x most classes in a row; padded with -1, so all -1 is background
  Tensor weights;  ///< f32, n
  Tensor ignored;  ///< u8, n; a row marked 1 is neither trained on nor scored
  Regions regions{};

  /// The classes of the whole image.
  static Labels single(std::span<const int> classes) {
    return {Tensor::of(std::vector(classes.begin(), classes.end()), {1, std::ssize(classes)}),
            Tensor::of<float>({1}), Tensor::of<std::uint8_t>({0})};
  }
  static Labels single(int only_class) { return single(std::span(&only_class, 1)); }

  Index size() const { return classes.rows(); }
  std::span<const int> row(Index index) const {
    const auto padded = classes.matrix<int>().row(index);
    return {padded.begin(), std::find(padded.begin(), padded.end(), -1)};
  }

  Value value() const {
    return regions.carried_by(type,
                              {{"classes", classes}, {"weights", weights}, {"ignored", ignored}});
  }
  static Labels from(const Value& value) {
    const Tensor classes = expect(value, "classes", {DType::i32}, {any_size, any_size});
    return {classes, expect(value, "weights", {DType::f32}, {classes.rows()}),
            expect(value, "ignored", {DType::u8}, {classes.rows()}),
            Regions::in(value, classes.rows())};
  }
};

}  // namespace fovea
