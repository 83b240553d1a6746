#pragma once

#include <memory>
#include <string>

#include "video/video_io.hpp"

namespace fovea {

/// The members of VideoBackend.
std::unique_ptr<VideoReader> open_ffmpeg_reader(const std::string& path);
std::unique_ptr<VideoWriter> open_ffmpeg_writer(const std::string& path, double frame_rate);

}  // namespace fovea
