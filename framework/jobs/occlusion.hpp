// Which parts of an image a classifier relies on (Zeiler and Fergus, 2014). It works with any
// graph, since it only changes the image and watches the scores.
#pragma once

#include <functional>
#include <string>

#include "fovea/image.hpp"
#include "fovea/prediction.hpp"
#include "jobs/inputs.hpp"
#include "jobs/pass.hpp"

namespace fovea {

struct OcclusionOptions {
  int steps = 12;       ///< places along each side
  double patch = 0.25;  ///< its side, as a share of the image's
  std::string label{};  ///< the class to explain; empty for the predicted one
};

struct Occlusion {
  Image image;
  std::string label;
  float score = 0;
  Tensor drops{};  ///< f32, steps x steps: how far the score falls with a patch of the mean colour
                   ///< centred there
};

/// The sink hears of each image that did not fail, in order.
Skipped occlude(const Graph& graph, Inputs& inputs, const OcclusionOptions& options,
                Session& session, const std::function<void(const Ticket&, const Occlusion&)>& sink);

}  // namespace fovea
