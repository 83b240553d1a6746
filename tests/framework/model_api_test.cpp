#include <oneapi/tbb/global_control.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <thread>
#include <vector>

#include "fovea/model.hpp"
#include "fovea/opencv.hpp"
#include "graph/save.hpp"
#include "jobs/predict.hpp"
#include "support/graph_test.hpp"

namespace fovea {
namespace {

class ModelApi : public GraphTest {
 protected:
  ModelApi() {
    for (int i = 0; i < 6; ++i) {
      files.push_back(folder.write(message("photos/", i < 3 ? "a" : "b", "/", i, ".jpg"), ""));
      cv::imwrite(files.back(), as_mat(synthetic_image(80, 60, 3, i).pixels));
    }
    graph = load_graph("classify/phow", {registry, {"words.size=20"}});
    train(graph, Dataset(graph, session, folder / "photos"), session);
    save_model(graph, folder / "m.fovea");
  }

  Graph graph;
  std::vector<std::string> files;
};

TEST_F(ModelApi, ManyThreadsGetExactlyWhatPredictingOnFilesGives) {
  std::vector<std::vector<float>> expected;
  Inputs inputs(graph, session, files);
  predict(graph, inputs, {}, session,
          [&](const Predicted& each) { expected.push_back(each.prediction.scores); });

  const Model model = Model::load(folder / "m.fovea");
  EXPECT_THAT(model.classes(), ElementsAre("a", "b"));
  std::vector<std::jthread> threads;
  threads.reserve(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    threads.emplace_back([&, i, image = cv::imread(files[i])] {
      for (int repeat = 0; repeat < 10; ++repeat) {
        const Prediction prediction = model.predict(image);
        EXPECT_EQ(prediction.scores, expected[i]);
        EXPECT_EQ(prediction.label, i < 3 ? "a" : "b");
      }
    });
  }
}

TEST_F(ModelApi, TakesGreyBgraAndPartsOfFrames) {
  const Model model = Model::load(folder / "m.fovea");
  const cv::Mat grey = cv::imread(files[0], cv::IMREAD_GRAYSCALE);
  cv::Mat bgra;
  cv::Mat larger;
  cv::cvtColor(grey, bgra, cv::COLOR_GRAY2BGRA);
  cv::copyMakeBorder(grey, larger, 3, 3, 3, 3, cv::BORDER_CONSTANT);
  EXPECT_EQ(model.predict(bgra).scores, model.predict(grey).scores);
  EXPECT_EQ(model.predict(larger(cv::Rect({3, 3}, grey.size()))).scores,
            model.predict(grey).scores);
  EXPECT_EQ(model.predict(cv::Mat1b(1, 1, uchar{0})).scores.size(), 2);
  EXPECT_THAT(error_of([&] { model.predict(cv::Mat()); }), HasSubstr("empty"));
  EXPECT_THAT(error_of([&] { model.predict(cv::Mat(4, 4, CV_8UC2)); }), HasSubstr("channels"));
  EXPECT_THAT(error_of([&] { model.predict(cv::Mat(4, 4, CV_64F)); }), HasSubstr("depth"));
}

TEST_F(ModelApi, AppliesOverridesAndReportsExhaustedMemory) {
  Graph probe = load_text(
      "fovea: 1\nnodes:\n  data: {use: dataset}\n"
      "  faulty: {use: test.faulty, in: data, with: {width: 21, fault: bad_alloc}}\n"
      "  x: {use: descriptor.pixels, in: faulty}\n"
      "  net: {use: test.environment, in: x}\noutputs: {net: net}");
  train(probe, Dataset(probe, session, folder / "photos"), session);
  save_model(probe, folder / "probe.fovea");
  const Model model = Model::load(folder / "probe.fovea", {.plugin_paths = {test_plugin_folder()},
                                                           .overrides = {"net.device=2"}});
  const Prediction prediction = model.predict(cv::Mat1b(20, 20, uchar{0}));
  EXPECT_EQ(prediction.outputs.at("net")["rows"].values<float>()[0], 2);
  EXPECT_THROW(model.predict(cv::Mat1b(20, 21, uchar{0})), ResourceError);
}

TEST_F(ModelApi, CompositesAlphaOnWhite) {
  const Model model = Model::load(folder / "m.fovea");
  const cv::Mat gray = cv::imread(files[0], cv::IMREAD_GRAYSCALE);
  const cv::Mat black = cv::Mat::zeros(gray.size(), CV_8U);
  cv::Mat drawing;
  cv::merge(std::vector<cv::Mat>{black, black, black, ~gray}, drawing);
  EXPECT_EQ(model.predict(drawing).scores, model.predict(gray).scores);
  const cv::Rect area(3, 3, 70, 50);
  EXPECT_EQ(model.predict(drawing(area)).scores, model.predict(gray(area)).scores);
}

TEST_F(ModelApi, LeavesTheProcessAlone) {
  const auto process_state = [] {
    std::vector<std::uintptr_t> state{
        static_cast<std::uintptr_t>(cv::getNumThreads()),
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)};
    for (const int signal : {SIGINT, SIGTERM, SIGSEGV, SIGABRT, SIGPIPE}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      state.push_back(reinterpret_cast<std::uintptr_t>(action.sa_handler));
    }
    return state;
  };
  const auto before = process_state();
  const Model model = Model::load(folder / "m.fovea", {.threads = 1});
  model.predict(cv::imread(files[0]));
  EXPECT_EQ(process_state(), before);
}

}  // namespace
}  // namespace fovea
