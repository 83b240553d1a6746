# Any build compiles the targets, for the warnings and clang-tidy. The preset 'fuzz' also links them.
add_library(fuzz_targets OBJECT targets.cpp)
target_link_libraries(fuzz_targets PRIVATE fovea_internals fovea_algorithms)
