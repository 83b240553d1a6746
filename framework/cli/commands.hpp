// Each command throws UsageError for a wrong call or graph, and Error when it fails.
#pragma once

#include <functional>

#include "cli/arguments.hpp"

namespace fovea::cli {

// image_commands.cpp
/// Rank 0 runs the command, and the other ranks work for it.
void run_on_ranks(Arguments arguments, const std::function<void(const Arguments&)>& command);

void data_command(const Arguments& arguments);
void run_command(const Arguments& arguments);
void train_command(const Arguments& arguments);
void eval_command(const Arguments& arguments);
void predict_command(const Arguments& arguments);
void tune_command(const Arguments& arguments);
void repeated_run_command(const Arguments& arguments);
void cache_command(const Arguments& arguments);
void explain_command(const Arguments& arguments);
void score_command(const Arguments& arguments);

// inspect_commands.cpp
void check_command(const Arguments& arguments);
void draw_command(const Arguments& arguments);
void nodes_command(const Arguments& arguments);

// plugin_commands.cpp
void new_plugin_command(const Arguments& arguments);
void manifest_command(const Arguments& arguments);

}  // namespace fovea::cli
