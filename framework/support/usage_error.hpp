#pragma once

#include "fovea/error.hpp"

namespace fovea {

/// A wrong call or graph, as opposed to work that failed.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace fovea
