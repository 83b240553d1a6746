// Keeps users' text harmless wherever it is shown.
#pragma once

#include <string>
#include <string_view>

namespace fovea {

/// With control characters spelt out, so that a name cannot break a line or drive a terminal.
std::string printable(std::string_view text, bool keep_newlines = false);

/// For an element's content or a quoted attribute.
std::string html_text(std::string_view text);

/// One CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe in front.
/// A signed number is not a formula.
std::string csv_cell(std::string_view text);

}  // namespace fovea
