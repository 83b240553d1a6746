// A plugin with a value type of its own. The host checks, carries and exports it like any other.
#include <cmath>
#include <cstddef>
#include <fovea/plugin.hpp>
#include <span>
#include <vector>

using namespace fovea;

/// The mean brightness of each row and of each column.
struct Profiles {
  static constexpr const char* type = "example.profiles/1";

  Tensor rows;
  Tensor columns;

  Value value() const { return {type, {{"rows", rows}, {"columns", columns}}}; }
  static Profiles from(const Value& value) {
    return {expect(value, "rows", {DType::f32}, {any_size}),
            expect(value, "columns", {DType::f32}, {any_size})};
  }
};

struct Project : Transform {
  static constexpr About about{"profiles.project", "Projects an image onto both axes."};

  Input<Image> image{this, "image", "Any size."};
  Output<Profiles> profiles{this, "profiles", "As long as the image's sides."};

  void process(Item& item) const override {
    const Tensor grey = item[image].grey();
    const auto pixels = grey.matrix<float>();
    std::vector<float> rows(pixels.rows);
    std::vector<float> columns(pixels.cols);
    for (Index y = 0; y < pixels.rows; ++y) {
      for (Index x = 0; x < pixels.cols; ++x) {
        rows[y] += pixels(y, x) / pixels.cols;
        columns[x] += pixels(y, x) / pixels.rows;
      }
    }
    item.set(profiles, {Tensor::of(rows), Tensor::of(columns)});
  }
};

struct Roughness : Transform {
  static constexpr About about{"profiles.roughness", "How much each profile goes up and down."};

  Input<Profiles> profiles{this, "profiles", "Any length."};
  Output<Vectors> vectors{this, "vectors", "The mean step of the rows, then of the columns."};

  static float mean_step(std::span<const float> profile) {
    float sum = 0;
    for (std::size_t i = 1; i < profile.size(); ++i) sum += std::abs(profile[i] - profile[i - 1]);
    return sum / profile.size();
  }

  void process(Item& item) const override {
    const auto [rows, columns] = item[profiles];
    item.set(vectors, Vectors::single(
                          {mean_step(rows.values<float>()), mean_step(columns.values<float>())}));
  }
};

FOVEA_NODE(Project);
FOVEA_NODE(Roughness);
