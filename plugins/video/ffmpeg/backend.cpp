#include "video/ffmpeg/backend.hpp"

extern "C" FOVEA_EXPORT constinit const fovea::VideoBackend fovea_video_backend{
    fovea::open_ffmpeg_reader, fovea::open_ffmpeg_writer};
