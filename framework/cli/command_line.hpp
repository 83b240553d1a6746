#pragma once

namespace fovea::cli {

/// Parses the arguments and runs the command that they name, or prints help.
void run_command_line(int argc, char** argv);

}  // namespace fovea::cli
