// Ownership, errors and logging for FFmpeg's libraries.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <string>

namespace fovea::libav {

struct Deleter {
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVFormatContext* context) const;
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* context) const { sws_freeContext(context); }
};

template <class T>
using Pointer = std::unique_ptr<T, Deleter>;

/// Takes ownership of the result of an allocation function.
template <class T>
Pointer<T> adopt(T* allocation) {
  if (!allocation) throw std::bad_alloc();
  return Pointer<T>(allocation);
}

/// Wraps calls into FFmpeg. It keeps this thread's log messages off the terminal, and records
/// whether any was an error. Other users of FFmpeg in the process keep the default log.
class CallScope {
 public:
  /// With `log_source`, only the errors of that FFmpeg context are recorded.
  explicit CallScope(const void* log_source = nullptr);
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope();

  bool has_logged_error() const { return has_logged_error_; }
  /// Returns `status`. Throws std::bad_alloc if the call failed because an allocation did.
  int check_memory(int status) const;

 private:
  const void* log_source_;
  CallScope* outer_scope_;
  bool has_logged_error_ = false;
};

std::string describe_status(int status);

/// Returns the URL of a local file, whatever characters `path` contains.
std::string get_file_url(const std::string& path);

}  // namespace fovea::libav
