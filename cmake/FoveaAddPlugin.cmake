# fovea_add_plugin(NAME SOURCE...) builds NAME.so, and beside it the manifest NAME.json, which lets
# Fovea check graphs without loading the plugin. Link other libraries to the target NAME as usual.
function(fovea_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Fovea::sdk)
  set_target_properties(${name} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND Fovea::cli manifest $<TARGET_FILE:${name}> VERBATIM)
endfunction()
