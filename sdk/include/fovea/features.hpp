// The standard types that describe places in an image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "fovea/frame.hpp"

namespace fovea {

struct Keypoints {
  static constexpr const char* type = "fovea.keypoints/1";

  Tensor places;  ///< f32, n x 4: x, y, side of the patch, clockwise angle in radians
  Frame frame;

  Value value() const { return {type, {{"places", places}, {"frame", frame.tensor()}}}; }
  static Keypoints from(const Value& value) {
    return {expect(value, "places", {DType::f32}, {any_size, 4}), Frame::in(value)};
  }
};

/// Local descriptors with their places.
struct Features {
  static constexpr const char* type = "fovea.features/1";

  Tensor descriptors;  ///< u8 or f32, n x length
  Tensor places;       ///< as in Keypoints
  Frame frame;
  bool binary = false;  ///< each byte holds eight bits, which are compared by Hamming distance

  /// The descriptors as numbers to calculate with. Bits become one byte each, so that their squared
  /// Euclidean distance is the Hamming distance.
  Tensor magnitudes() const {
    if (!binary) return descriptors;
    Array<std::uint8_t> bits({descriptors.rows(), 8 * descriptors.cols()});
    std::uint8_t* out = bits.data();
    for (const std::uint8_t byte : descriptors.values<std::uint8_t>()) {
      for (int bit = 0; bit < 8; ++bit) *out++ = byte >> bit & 1;
    }
    return std::move(bits).freeze();
  }

  /// A value of `fields` that carries these features by reference.
  Value carried_by(const char* carrier, std::vector<Field> fields) const {
    fields.insert(fields.end(),
                  {{"descriptors", descriptors}, {"places", places}, {"frame", frame.tensor()}});
    if (binary) fields.push_back({"binary", Tensor::scalar<std::uint8_t>(1)});
    return {carrier, std::move(fields)};
  }
  Value value() const { return carried_by(type, {}); }
  static Features from(const Value& value) {
    const Keypoints at = Keypoints::from(value);
    return {expect(value, "descriptors", {DType::u8, DType::f32}, {at.places.rows(), any_size}),
            at.places, at.frame, static_cast<bool>(value.find("binary"))};
  }
};

/// Features that have been replaced by entries of a codebook.
struct Words {
  static constexpr const char* type = "fovea.words/1";

  Tensor ids;     ///< i32, n, each below `vocabulary`
  Tensor places;  ///< as in Keypoints
  Frame frame;
  Index vocabulary = 0;

  Value value() const {
    return {type,
            {{"ids", ids},
             {"places", places},
             {"frame", frame.tensor()},
             {"vocabulary", Tensor::scalar(vocabulary)}}};
  }
  static Words from(const Value& value) {
    const Keypoints at = Keypoints::from(value);
    const auto vocabulary = value["vocabulary"].value<Index>();
    return {expect_indices(value, "ids", at.places.rows(), vocabulary), at.places, at.frame,
            vocabulary};
  }
};

/// Grids of cells, such as the levels of a feature pyramid.
struct Maps {
  static constexpr const char* type = "fovea.maps/1";

  struct Level {
    Tensor cells;  ///< height x width x channels; f32, or pixels as in Image
    Frame frame;   ///< in units of cells
  };
  std::vector<Level> levels;

  Value value() const {
    std::vector<Field> fields;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      fields.push_back({message("cells.", i), levels[i].cells});
      fields.push_back({message("frame.", i), levels[i].frame.tensor()});
    }
    return {type, std::move(fields)};
  }
  static Maps from(const Value& value) {
    Maps maps;
    for (int i = 0; value.find(message("cells.", i)); ++i) {
      maps.levels.push_back(
          {expect(value, message("cells.", i), {DType::u8, DType::u16, DType::f32},
                  {any_size, any_size, any_size}),
           Frame::in(value, message("frame.", i))});
    }
    return maps;
  }
};

}  // namespace fovea
