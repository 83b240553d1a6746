// The cluster over threads that stand for ranks.
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cluster/worker.hpp"
#include "graph/save.hpp"
#include "jobs/predict.hpp"
#include "support/graph_test.hpp"

namespace fovea {
namespace {

class Mailboxes {
 public:
  explicit Mailboxes(int ranks) : boxes_(ranks) {}

  struct End : Transport {
    End(Mailboxes& all, int own) : shared(all), number(own) {}

    int rank() const override { return number; }
    int size() const override { return static_cast<int>(shared.boxes_.size()); }
    void send(int to, Tensor bytes) override {
      const std::scoped_lock lock(shared.mutex_);
      EXPECT_EQ(bytes.size() % block, 0);
      shared.boxes_[to].push_back({number, std::move(bytes)});
      if (to == 0) ++shared.results;
    }
    bool has_sent_all() override { return true; }
    std::optional<Received> poll() override {
      const std::scoped_lock lock(shared.mutex_);
      auto& own = shared.boxes_[number];
      if (own.empty()) return std::nullopt;
      Received first = own.front();
      own.pop_front();
      return first;
    }
    void finish() override {}

    Mailboxes& shared;
    int number;
  };

  std::atomic<int> results = 0;

 private:
  std::mutex mutex_;
  std::vector<std::deque<Transport::Received>> boxes_;
};

class ClusterTest : public GraphTest {
 protected:
  ClusterTest() {
    for (const int rank : {1, 2}) {
      workers.emplace_back([this, rank] {
        Mailboxes::End end(mailboxes, rank);
        Session own({.threads = 1});
        serve(end, registry, own);
      });
    }
  }
  ~ClusterTest() override { cluster.dismiss(); }

  /// Each item's result or failure, after fitting.
  static std::vector<std::string> results(Graph graph, Session& with) {
    train(graph, Dataset(graph, with, "150"), with);
    Inputs inputs(graph, with, {"120", "3"});
    std::vector<std::string> all;
    predict(graph, inputs, {}, with, [&](const Predicted& each) {
      all.push_back(each.error.empty()
                        ? message(each.ticket.name, " ",
                                  each.prediction.outputs.at("last")["rows"].value<float>())
                        : each.error);
    });
    return all;
  }

  Mailboxes mailboxes{3};
  Mailboxes::End first{mailboxes, 0};
  Cluster cluster{first};
  Session spread{{.threads = 1, .cluster = &cluster}};
  std::vector<std::jthread> workers;
};

TEST_F(ClusterTest, GivesWhatOneProcessGives) {
  const Graph graph = load(
      "  slow: {use: test.sum, in: data, with: {delay: 500, fail_every: 17}}\n"
      "  centre: {use: test.centre, in: slow}\n"
      "  batch: {use: test.batched_sum, in: [centre, data]}\n"
      "  serial: {use: test.running_sum, in: batch}\n"
      "  last: {use: test.batched_sum, in: [serial, slow]}\n"
      "outputs: {last: last}");
  const std::vector<std::string> expected = results(graph, session);
  ASSERT_EQ(expected.size(), 123);
  EXPECT_EQ(results(graph, spread), expected);
  EXPECT_GT(mailboxes.results, 0);
}

TEST_F(ClusterTest, IsReadyAgainAfterAPassFails) {
  const Graph graph = load(
      "  last: {use: test.sum, in: data, with: {delay: 500, add: 1, fail_every: 50}}\noutputs: "
      "{last: last}");
  Session strict({.threads = 1, .strict = true, .cluster = &cluster});
  EXPECT_THAT(error_of([&] { results(graph, strict); }), HasSubstr("item49"));
  EXPECT_FALSE(cluster.is_busy());
  EXPECT_EQ(results(graph, spread), results(graph, session));
}

}  // namespace
}  // namespace fovea
