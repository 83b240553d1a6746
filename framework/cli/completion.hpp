#pragma once

#include <map>
#include <string>
#include <vector>

namespace fovea::cli {

/// Each command's options.
using Vocabulary = std::map<std::string, std::vector<std::string>>;

/// The script that makes bash, zsh or fish ask `fovea complete`.
std::string completion_script(const std::string& shell);

/// What the last word of a command line could become. With none, shells offer files.
std::vector<std::string> completions(const std::string& line, const Vocabulary& vocabulary);

}  // namespace fovea::cli
