#pragma once

#include <iterator>
#include <string>
#include <vector>

#include "common/classifier.hpp"
#include "fovea/text.hpp"

namespace fovea {

/// The parameter by which the inspection nodes tell good parts from all others.
class GoodClass {
 public:
  explicit GoodClass(Node* node)
      : names_{node,
               "good",
               {"good", "ok", "normal", "pass"},
               "The names, in any case, of the class of good parts. All others are defects.",
               {.flags = FOVEA_PARAM_LITERAL}} {}

  /// Throws if no class has such a name.
  int in(const Context& context) const {
    for (const std::string& name : *names_) {
      for (int c = 0; c < std::ssize(context.classes()); ++c) {
        if (lower_case(context.classes()[c]) == lower_case(name)) return c;
      }
    }
    throw Error(
        "no class is named '", names_->front(),
        "'. Put the good parts in a folder of that name, or give theirs with --set good=NAME");
  }

  bool has(const Labels& labels, const Context& context) const {
    return first_class(labels) == in(context);
  }

 private:
  Param<std::vector<std::string>> names_;
};

}  // namespace fovea
