#include "common/hog_cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#define HWY_TARGET_INCLUDE "common/hog_cells.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fovea::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Index lanes = hn::MaxLanes(Floats());
constexpr Index undirected = 9;
constexpr Index directed = 2 * undirected;

Index padded(Index size) {
  return (size + lanes - 1) / lanes * lanes;
}

/// The nearest of 18 directions, found by counting the boundaries that the gradient has passed in
/// its quadrant. Straight up and down lie on a boundary, and take the earlier bin.
Vector direction(Vector dx, Vector dy) {
  constexpr std::array tangents{0.17632698F, 0.57735027F, 1.19175359F,
                                2.74747742F};  // 10 to 70 degrees
  const Floats d;
  const Vector zero = hn::Zero(d);
  Vector bin = zero;
  for (const float tangent : tangents)
    bin += hn::IfThenElseZero(hn::Abs(dy) > hn::Abs(dx) * hn::Set(d, tangent), hn::Set(d, 1));
  const auto lower = dy < zero;
  const auto left = hn::Or(dx < zero, hn::And(dx == zero, lower));
  bin = hn::IfThenElse(left, hn::Set(d, undirected) - bin, bin);
  return hn::IfThenElse(hn::And(lower, bin > zero), hn::Set(d, directed) - bin, bin);
}

/// Magnitudes and directions, a row at a time. Entry i is that of the pixel at x = i + 1.
class Gradients {
 public:
  explicit Gradients(const Image& image)
      : magnitudes({padded(image.width())}),
        bins({padded(image.width())}),
        image_(image),
        rows_({3 * image.channels(), padded(image.width()) + 2}, 0) {
    read(0);
    read(1);
  }

  /// Call it for y = 1, 2, ...
  void compute(Index y) {
    const Floats d;
    read(y + 1);
    for (Index x = 0; x < image_.width() - 2; x += lanes) {
      Vector dx = hn::Zero(d);
      Vector dy = dx;
      Vector strongest = dx;
      for (Index channel = 0; channel < image_.channels(); ++channel) {
        const float* middle = row(y, channel) + x;
        const Vector across = hn::LoadU(d, middle + 2) - hn::LoadU(d, middle);
        const Vector down =
            hn::LoadU(d, row(y + 1, channel) + x + 1) - hn::LoadU(d, row(y - 1, channel) + x + 1);
        const Vector squared = across * across + down * down;
        dx = hn::IfThenElse(squared > strongest, across, dx);
        dy = hn::IfThenElse(squared > strongest, down, dy);
        strongest = hn::Max(strongest, squared);
      }
      hn::Store(hn::Sqrt(strongest) * hn::Set(d, 1 / image_.white()), d, &magnitudes[x]);
      hn::Store(hn::ConvertTo(hn::RebindToSigned<Floats>(), direction(dx, dy)),
                hn::RebindToSigned<Floats>(), &bins[x]);
    }
  }

  Array<float> magnitudes;
  Array<int> bins;

 private:
  float* row(Index y, Index channel) {
    return &rows_.matrix()(y % 3 * image_.channels() + channel, 0);
  }

  template <class T>
  void read_as(Index y) {
    const T* in = &image_.pixels.matrix<T>()(y, 0);
    const Index width = image_.width();
    float* HWY_RESTRICT first = row(y, 0);
    if (image_.channels() == 1) {
      for (Index x = 0; x < width; ++x) first[x] = in[x];
      return;
    }
    float* HWY_RESTRICT second = row(y, 1);
    float* HWY_RESTRICT third = row(y, 2);
    for (Index x = 0; x < width; ++x) {
      first[x] = in[3 * x];
      second[x] = in[3 * x + 1];
      third[x] = in[3 * x + 2];
    }
  }

  void read(Index y) {
    if (image_.pixels.dtype() == DType::u8)
      read_as<std::uint8_t>(y);
    else if (image_.pixels.dtype() == DType::u16)
      read_as<std::uint16_t>(y);
    else
      read_as<float>(y);
  }

  const Image& image_;
  Array<float> rows_;
};

/// A pixel's two cells along one axis: `cell`, counted from one before the first, and the next.
struct Split {
  Index cell;
  float to_next;
};

Split split(Index pixel, Index cell_size) {
  const Index halves = 2 * pixel + 1 + cell_size;
  return {halves / (2 * cell_size),
          static_cast<float>(halves % (2 * cell_size)) / static_cast<float>(2 * cell_size)};
}

/// One plane for each direction, with a border of cells that catches what falls outside.
struct Histograms {
  Histograms(const Image& image, Index cell_size)
      : rows((image.height() + cell_size / 2) / cell_size),
        cols((image.width() + cell_size / 2) / cell_size),
        stride(padded(cols + 3)),
        cells({rows + 3, directed, stride}, 0) {
    if (image.height() >= 3 && image.width() >= 3) vote(image, cell_size);
  }

  /// Bilinear voting in two steps: along the row one pixel at a time, then down the rows in
  /// vectors.
  void vote(const Image& image, Index cell_size) {
    const Floats d;
    std::vector<Split> columns(image.width() - 2);
    for (Index i = 0; i < std::ssize(columns); ++i) columns[i] = split(i + 1, cell_size);
    Gradients gradients(image);
    Array<float> votes({directed, stride}, 0);
    for (Index y = 1; y < image.height() - 1; ++y) {
      gradients.compute(y);
      // Neighbours tend to vote for the same entry; taking them apart keeps the additions
      // independent.
      for (Index phase = 0; phase < cell_size; ++phase) {
        for (Index i = phase; i < std::ssize(columns); i += cell_size) {
          float* entry = &votes[gradients.bins[i] * stride + columns[i].cell];
          const float to_next = gradients.magnitudes[i] * columns[i].to_next;
          entry[0] += gradients.magnitudes[i] - to_next;
          entry[1] += to_next;
        }
      }
      const auto [cell, to_next] = split(y, cell_size);
      float* above = &cells.matrix()(cell, 0);
      float* below = &cells.matrix()(cell + 1, 0);
      for (Index i = 0; i < directed * stride; i += lanes) {
        const Vector vote = hn::Load(d, &votes[i]);
        hn::Store(hn::MulAdd(vote, hn::Set(d, 1 - to_next), hn::Load(d, above + i)), d, above + i);
        hn::Store(hn::MulAdd(vote, hn::Set(d, to_next), hn::Load(d, below + i)), d, below + i);
        hn::Store(hn::Zero(d), d, &votes[i]);
      }
    }
  }

  /// The cells from (y, x) on, in image cells.
  Vector at(Index y, Index x, Index bin) {
    return hn::LoadU(Floats(), &cells.matrix()(y + 1, bin * stride + x + 1));
  }

  Index rows;
  Index cols;
  Index stride;
  Array<float> cells;
};

/// Each cell's squared undirected histogram, with the edge cells repeated around it.
Array<float> energies(Histograms& histograms) {
  const Floats d;
  Array<float> all({histograms.rows + 2, histograms.stride + lanes}, 0);
  for (Index y = -1; y <= histograms.rows; ++y) {
    float* out = &all.matrix()(y + 1, 1);
    const Index inside = std::clamp<Index>(y, 0, histograms.rows - 1);
    for (Index x = 0; x < histograms.cols; x += lanes) {
      Vector energy = hn::Zero(d);
      for (Index bin = 0; bin < undirected; ++bin) {
        const Vector both =
            histograms.at(inside, x, bin) + histograms.at(inside, x, bin + undirected);
        energy = hn::MulAdd(both, both, energy);
      }
      hn::StoreU(energy, d, out + x);
    }
    out[-1] = out[0];
    out[histograms.cols] = out[histograms.cols - 1];
  }
  return all;
}

/// Normalises a run of cells by each of the four 2 x 2 blocks around them, into channels x lanes.
void normalise(Histograms& histograms, Matrix<const float> energy, Index y, Index x, float* out) {
  const Floats d;
  std::array<Vector, 4> scales{};
  std::array<Vector, 4> textures{};
  for (Index block = 0; block < 4; ++block) {
    const float* top = &energy(y + block / 2, x + block % 2);
    const float* bottom = top + energy.cols;
    const Vector sum =
        hn::LoadU(d, top) + hn::LoadU(d, top + 1) + hn::LoadU(d, bottom) + hn::LoadU(d, bottom + 1);
    scales[block] = hn::Set(d, 1) / hn::Sqrt(sum + hn::Set(d, 1e-4F));
  }
  const Vector most = hn::Set(d, 0.2F);
  for (Index bin = 0; bin < undirected; ++bin) {
    const Vector forward = histograms.at(y, x, bin);
    const Vector backward = histograms.at(y, x, bin + undirected);
    std::array<Vector, 3> sums{};
    for (Index block = 0; block < 4; ++block) {
      const Vector both = hn::Min((forward + backward) * scales[block], most);
      sums[0] += hn::Min(forward * scales[block], most);
      sums[1] += hn::Min(backward * scales[block], most);
      sums[2] += both;
      textures[block] += both;
    }
    for (Index part = 0; part < 3; ++part)
      hn::Store(sums[part] * hn::Set(d, 0.5F), d, out + (part * undirected + bin) * lanes);
  }
  const Vector texture_scale = hn::Set(d, 1 / (3 * std::numbers::sqrt2_v<float>));
  for (Index block = 0; block < 4; ++block)
    hn::Store(textures[block] * texture_scale, d, out + (3 * undirected + block) * lanes);
}

Tensor hog_cells(const Image& image, Index cell_size) {
  Histograms histograms(image, cell_size);
  Array<float> cells({histograms.rows, histograms.cols, hog_channels});
  if (cells.values().empty()) return std::move(cells).freeze();
  Array<float> energy = energies(histograms);
  HWY_ALIGN std::array<float, hog_channels * lanes> planar{};
  float* out = cells.data();
  for (Index y = 0; y < histograms.rows; ++y) {
    for (Index x = 0; x < histograms.cols; x += lanes) {
      normalise(histograms, energy.matrix(), y, x, planar.data());
      for (Index lane = 0; lane < std::min(lanes, histograms.cols - x); ++lane) {
        for (Index channel = 0; channel < hog_channels; ++channel)
          *out++ = planar[channel * lanes + lane];
      }
    }
  }
  return std::move(cells).freeze();
}

}  // namespace
}  // namespace fovea::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fovea {

HWY_EXPORT(hog_cells);

Tensor hog_cells(const Image& image, Index cell_size) {
  return HWY_DYNAMIC_DISPATCH(hog_cells)(image, cell_size);
}

void mirror_hog(std::span<float> cells, Index cols) {
  static constexpr auto partners = [] {
    std::array<int, hog_channels> all{};
    for (int c = 0; c < 18; ++c) all[c] = (27 - c) % 18;
    for (int c = 0; c < 9; ++c) all[18 + c] = 18 + (9 - c) % 9;
    for (int c = 0; c < 4; ++c) all[27 + c] = 27 + (c ^ 1);
    return all;
  }();
  const std::vector<float> before(cells.begin(), cells.end());
  for (Index cell = 0; cell * hog_channels < std::ssize(cells); ++cell) {
    const Index opposite = cell + cols - 1 - 2 * (cell % cols);
    for (Index c = 0; c < hog_channels; ++c)
      cells[cell * hog_channels + c] = before[opposite * hog_channels + partners[c]];
  }
}

}  // namespace fovea
#endif
