#include "video/ffmpeg/libav.hpp"

#include <array>
#include <cerrno>
#include <cstdarg>
#include <mutex>
#include <string>
#include <utility>

namespace fovea::libav {
namespace {

thread_local CallScope* current_scope = nullptr;

}  // namespace

void Deleter::operator()(AVFormatContext* context) const {
  if (context->iformat) return avformat_close_input(&context);
  avio_closep(&context->pb);
  avformat_free_context(context);
}

CallScope::CallScope(const void* log_source)
    : log_source_(log_source), outer_scope_(std::exchange(current_scope, this)) {
  static std::once_flag log_installed;
  std::call_once(log_installed, [] {
    av_log_set_callback([](void* source, int level, const char* format, std::va_list arguments) {
      CallScope* scope = current_scope;
      if (!scope) return av_log_default_callback(source, level, format, arguments);
      if (level <= AV_LOG_ERROR && (!scope->log_source_ || scope->log_source_ == source))
        scope->has_logged_error_ = true;
    });
  });
  errno = 0;
}

CallScope::~CallScope() {
  current_scope = outer_scope_;
}

// The status does not identify the cause: decoders report a failed allocation as invalid data, and
// demuxers report an invalid size as AVERROR(ENOMEM).
int CallScope::check_memory(int status) const {
  const bool has_failed = has_logged_error_ || (status < 0 && status != AVERROR(EAGAIN));
  if (has_failed && errno == ENOMEM) throw std::bad_alloc();
  return status;
}

std::string describe_status(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> description{};
  return av_make_error_string(description.data(), description.size(), status);
}

std::string get_file_url(const std::string& path) {
  return "file:" + path;
}

}  // namespace fovea::libav
