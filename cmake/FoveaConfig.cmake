# Gives Fovea::sdk, Fovea::testing, Fovea::fovea, Fovea::cli and fovea_add_plugin().
include(${CMAKE_CURRENT_LIST_DIR}/FoveaTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/FoveaAddPlugin.cmake)
