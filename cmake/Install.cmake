include(CMakePackageConfigHelpers)

# The component "runtime" is what a program that embeds a model ships with.
get_property(plugins GLOBAL PROPERTY FOVEA_BUNDLED_PLUGINS)
foreach(plugin IN LISTS plugins)
  install(TARGETS fovea_${plugin} DESTINATION ${FOVEA_PLUGIN_DIR} COMPONENT runtime)
  install(FILES $<TARGET_FILE_DIR:fovea_${plugin}>/${plugin}.json
          DESTINATION ${FOVEA_PLUGIN_DIR} COMPONENT runtime)
endforeach()
install(TARGETS fovea_library EXPORT FoveaTargets
        LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT Unspecified)

install(TARGETS fovea_codecs DESTINATION ${FOVEA_PLUGIN_DIR}/datasets)
install(TARGETS fovea_ffmpeg DESTINATION ${FOVEA_PLUGIN_DIR}/video)
install(TARGETS fovea fovea_sdk fovea_host EXPORT FoveaTargets
        RUNTIME DESTINATION bin ARCHIVE DESTINATION lib)
install(DIRECTORY sdk/include/fovea framework/include/fovea DESTINATION include)
install(DIRECTORY graphs sdk/template examples DESTINATION ${FOVEA_DATA_DIR})
install(FILES docs/graph.schema.json DESTINATION ${FOVEA_DATA_DIR})
install(FILES cmake/fovea.bash DESTINATION share/bash-completion/completions RENAME fovea)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/fovea)
install(DIRECTORY docs DESTINATION share/doc/fovea)

# find_package(Fovea) works on an installation and on the build tree.
set(package_dir lib/cmake/Fovea)
set(package_files FoveaConfig.cmake FoveaAddPlugin.cmake)
foreach(file IN LISTS package_files)
  configure_file(cmake/${file} ${package_dir}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${package_dir}/FoveaConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
list(APPEND package_files FoveaConfigVersion.cmake)
list(TRANSFORM package_files PREPEND ${PROJECT_BINARY_DIR}/${package_dir}/)
install(FILES ${package_files} DESTINATION ${package_dir})
install(EXPORT FoveaTargets NAMESPACE Fovea:: DESTINATION ${package_dir})
export(EXPORT FoveaTargets NAMESPACE Fovea:: FILE ${package_dir}/FoveaTargets.cmake)
