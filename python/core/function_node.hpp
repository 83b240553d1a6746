#pragma once

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/values.hpp"
#include "registry/registry.hpp"

namespace fovea::python {

/// A name and a type.
using PortDeclaration = std::pair<std::string, std::string>;
/// A name, a kind as in abi.h, whether it is a list, and the default's numbers and texts.
using ParamDeclaration =
    std::tuple<std::string, int, bool, std::vector<double>, std::vector<std::string>>;

/// A transform that calls `function(settings, values)`. It gets each parameter's numbers or texts
/// and each input's value, and returns each output's.
NodeType function_node(const std::string& name, const std::string& help,
                       const std::vector<PortDeclaration>& inputs,
                       const std::vector<PortDeclaration>& outputs,
                       const std::vector<ParamDeclaration>& params, const py::function& function);

}  // namespace fovea::python
