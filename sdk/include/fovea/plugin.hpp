// The one header that a node's file needs.
#pragma once

#include "fovea/adapter.hpp"
#include "fovea/coding.hpp"
#include "fovea/image.hpp"
#include "fovea/random.hpp"
#include "fovea/rows.hpp"

/// Adds a node to the plugin that is being built.
#define FOVEA_NODE(Type) static const ::fovea::detail::Registration<Type> fovea_registered_##Type

// Every file of a plugin emits this definition, and the linker keeps one.
extern "C" __attribute__((used)) inline const fovea_plugin* fovea_plugin_entry() {
  return fovea::detail::this_plugin();
}
