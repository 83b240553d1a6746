// Labels the frames of a camera or a video: watch MODEL /dev/video0 [grey]
#include <exception>
#include <fovea/model.hpp>
#include <iostream>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>
#include <stdexcept>

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: watch MODEL CAMERA_OR_VIDEO [grey]");
  const fovea::Model model = fovea::Model::load(argv[1]);
  cv::VideoCapture camera(argv[2]);
  if (!camera.isOpened()) throw std::runtime_error("cannot open the camera or video");

  for (cv::Mat frame; camera.read(frame);) {
    if (argc > 3) cv::cvtColor(frame, frame, cv::COLOR_BGR2GRAY);  // as from a mono camera
    const fovea::Prediction prediction = model.predict(frame);
    std::cout << prediction.label << ' ' << prediction.score << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
