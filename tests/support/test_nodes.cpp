// Nodes whose results can be worked out by hand, for testing the framework.
#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "fovea/plugin.hpp"

namespace fovea {
namespace {

float number_in(const Vectors& vectors) {
  return vectors.rows.value<float>();
}

/// The path "N" lists the numbers below N.
struct Numbers : Source {
  static constexpr About about{"test.numbers", "Counts."};
  Output<Vectors> number{this, "number", ""};
  TruthOutput<Labels> labels{this, "labels", ""};
  TruthOutput<Vectors> answer{this, "answer", "100 times the number."};
  Param<int> unreadable{this, "unreadable", -1, ""};

  Listing list(const Request& request) const override {
    ListingBuilder builder;
    for (int i = 0; i < std::stoi(request.path); ++i)
      builder.add(message("item", i), std::array<std::string, 1>{i % 2 == 0 ? "even" : "odd"});
    return std::move(builder).finish();
  }
  void load(const Listing& listing, Index index, Item& item) const override {
    item.set_id(index + 1);
    item.set(labels, Labels::single(listing.labels_of(index)));
    item.set(answer, Vectors::single({100.0F * index}));
    if (index == *unreadable) throw Error("unreadable");
    // A cause that no cache key can see.
    if (index == 0 && item.wants(number) && std::getenv("TEST_TRANSIENT_FAILURE"))
      throw Error("transient failure");
    item.set(number, Vectors::single({static_cast<float>(index)}));
  }
};

/// The sum, modulo 1009, of `add` and each input times its position from 1.
template <class Base>
struct Summing : Base {
  ListInput<Vectors> inputs{this, "inputs", ""};
  Output<Vectors> sum{this, "sum", ""};
  Param<int> add{this, "add", 0, ""};
  Param<int> fail_every{this, "fail_every", 0, "Fails when this divides the result."};
  Param<int> delay{this, "delay", 0, "Sleeps up to this many microseconds."};

  int compute(Item& item, int extra) const {
    if (*delay > 0) std::this_thread::sleep_for(std::chrono::microseconds(item.seed() % *delay));
    int total = *add + extra;
    int position = 0;
    for (const Vectors& input : item[inputs])
      total += ++position * static_cast<int>(number_in(input));
    total %= 1009;
    if (*fail_every > 0 && total % *fail_every == 0) throw Error("refused ", total);
    item.set(sum, Vectors::single({static_cast<float>(total)}));
    return total;
  }
};

struct Sum : Summing<Transform> {
  static constexpr About about{"test.sum", "Sums."};
  void process(Item& item) const override {
    item.parallel_for(2, [](Index /*index*/) {});
    compute(item, 0);
  }
};

struct BatchedSum : Summing<Transform> {
  static constexpr About about{"test.batched_sum", "Sums in batches.", 5};
  void process(Item& item) const override { compute(item, 0); }
};

struct RunningSum : Summing<Serial> {
  static constexpr About about{"test.running_sum", "Also adds its previous result."};
  void process(Item& item) override { previous = compute(item, previous); }
  int previous = 0;
};

struct Mirror : Transform {
  static constexpr About about{"test.mirror", "Negates every view but the first."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};
  void process(Item& item) const override {
    if (item.view() == 0)
      item.forward(input, output);
    else
      item.set(output, Vectors::single({-number_in(item[input])}));
  }
};

/// Remembers what it was fitted on, and subtracts the mean of that.
struct Centre : Estimator {
  static constexpr About about{"test.centre", "Centres."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};
  Param<int> items{this, "items", 0, ""};
  Param<int> sample{this, "sample", 1000, ""};

  Pass first_pass() const override { return {*items, {{*sample}}}; }
  Rows collect(const Item& item) const override { return {{"seen", item[input].rows}}; }
  Fit update(const Round& round) const override {
    return {Value("test.seen/1", {{"seen", round.rows["seen"]}})};
  }
  void restore(const Value& state) override {
    const auto seen = state["seen"].values<float>();
    mean = std::accumulate(seen.begin(), seen.end(), 0.0F) / seen.size();
  }
  void process(Item& item) const override {
    item.set(output, Vectors::single({number_in(item[input]) - mean}));
  }
  float mean = 0;
};

/// Mines as a detector does. Each pass takes, for each class, the two largest numbers below those
/// of the pass before; the working data keeps them all, and the state only the threshold.
struct Miner : Estimator {
  static constexpr About about{"test.miner", "Mines."};
  Input<Vectors> input{this, "input", ""};
  FitInput<Labels> labels{this, "labels", ""};
  Output<Vectors> output{this, "output", ""};

  Pass first_pass() const override {
    return {.limits = {{.count = 2, .top_per_group = true, .stream = "hard"}}};
  }
  Rows collect(const Item& item) const override {
    const Tensor number = item[input].rows.reshaped({1});
    const Index count = number.value<float>() < threshold ? 1 : 0;
    return {{"hard.score", number.slice(0, count)},
            {"hard.group", item[labels].classes.reshaped({1}).slice(0, count)}};
  }
  Fit update(const Round& round) const override {
    std::vector<float> cache;
    for (const Tensor& part : {round.working.find("cache"), round.rows["hard.score"]}) {
      if (part) cache.insert(cache.end(), part.values<float>().begin(), part.values<float>().end());
    }
    const Tensor least = Tensor::scalar(*std::min_element(cache.begin(), cache.end()));
    if (round.number == 3)
      return {Value("test.mined/1", {{"threshold", least}, {"mined", Tensor::of(cache)}})};
    return {Value("test.mined/1", {{"threshold", least}}), first_pass(),
            Value("test.cache/1", {{"cache", Tensor::of(cache)}})};
  }
  void restore(const Value& state) override { threshold = state["threshold"].value<float>(); }
  void process(Item& item) const override {
    if (item.has(labels)) throw Error("truth reached process");
    item.forward(input, output);
  }
  float threshold = INFINITY;
};

/// 2,000 boxes for each item, with a vector and a label each. The class is the vector's sign.
struct ManyRegions : Transform {
  static constexpr About about{"test.regions", "Proposes."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> vectors{this, "vectors", ""};
  TruthOutput<Labels> labels{this, "labels", ""};

  void process(Item& item) const override {
    constexpr Index count = 2000;
    Random random(item.seed());
    std::vector<float> values;
    std::vector<int> classes;
    for (Index i = 0; i < count; ++i) {
      classes.push_back(static_cast<int>(random.below(2)));
      values.push_back(static_cast<float>((1 + random.uniform()) * (classes.back() == 0 ? -1 : 1)));
    }
    const Regions regions{Array<float>({count, 4}, 1).freeze(), {10, 10}};
    item.set(vectors, {Tensor::of(values, {count, 1}), regions});
    item.set(labels, {Tensor::of(classes, {count, 1}), Array<float>({count}, 1).freeze(),
                      Array<std::uint8_t>({count}, 0).freeze(), regions});
  }
};

/// Fails as a library does that has its own exception type.
void throw_library_error(int error_number) {
  errno = error_number;
  throw std::runtime_error("library error");
}

/// Needs at least 2 threads.
void fail_on_another_thread(const Context& context) {
  const std::thread::id caller = std::this_thread::get_id();
  context.parallel_for(1000, [&](Index /*index*/) {
    if (std::this_thread::get_id() != caller) throw_library_error(ENOMEM);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
}

/// Exhausts memory on MPI worker ranks. Rank 0 is slow, so that they receive items.
struct FailOnWorker : Transform {
  static constexpr About about{"test.fail_on_worker", "Throws std::bad_alloc on ranks above 0."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};
  Param<bool> enabled{this, "enabled", true, ""};

  void process(Item& item) const override {
    const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
    if (*enabled && rank && std::string_view(rank) != "0") throw std::bad_alloc();
    if (*enabled) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    item.forward(input, output);
  }
};
FOVEA_NODE(FailOnWorker);

struct Environment : Estimator {
  static constexpr About about{"test.environment", "Gives the device index and the thread count."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};
  Param<int> device{this, "device", 0, "", {.flags = FOVEA_PARAM_RUNTIME}};
  Param<std::string> label{this, "label", "", "", {.flags = FOVEA_PARAM_LITERAL}};
  Param<std::string> file{this, "file", "", ""};

  Rows collect(const Item& /*item*/) const override { return {}; }
  Fit update(const Round& /*round*/) const override { return {Value("test.empty/1", {})}; }
  void restore(const Value& /*state*/) override {}
  void process(Item& item) const override {
    item.set(output, Vectors::single({1.0F * *device, 1.0F * item.threads()}));
  }
};
FOVEA_NODE(Environment);

struct Faulty : Transform {
  static constexpr About about{"test.faulty", "Misbehaves on images of one width."};
  Input<Image> input{this, "image", ""};
  Output<Image> output{this, "image", ""};
  Param<int> width{this, "width", 0, ""};
  Param<std::string> fault{this, "fault", "throw", "",
                           one_of({"throw", "throw_int", "crash", "forget", "stall", "hang",
                                   "bad_alloc", "fatal", "parallel_bad_alloc", "parallel_errno",
                                   "full_disk", "noexcept_bad_alloc", "exit", "quick_exit"})};

  void process(Item& item) const override {
    if (item[input].width() != *width) return item.forward(input, output);
    if (*fault == "throw") throw std::runtime_error("out of cheese");
    if (*fault == "throw_int") throw 42;
    if (*fault == "crash") std::raise(SIGSEGV);
    if (*fault == "bad_alloc") throw std::bad_alloc();
    if (*fault == "fatal") throw FatalError("device lost");
    if (*fault == "parallel_bad_alloc")
      item.parallel_for(4, [](Index /*index*/) { throw std::bad_alloc(); });
    if (*fault == "parallel_errno") fail_on_another_thread(item);
    if (*fault == "full_disk") throw_library_error(ENOSPC);
    if (*fault == "noexcept_bad_alloc") std::thread(throw_library_error, ENOMEM).join();
    if (*fault == "exit") std::exit(0);
    if (*fault == "quick_exit") std::quick_exit(0);
    if (*fault == "stall" || *fault == "hang") item.note("stalling");
    if (*fault == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
    while (*fault == "stall") {
      item.throw_if_cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
};

std::atomic<int> megabytes_in_use = 0;

struct CountedMegabyte {
  CountedMegabyte() { ++megabytes_in_use; }
  CountedMegabyte(const CountedMegabyte&) = delete;
  CountedMegabyte& operator=(const CountedMegabyte&) = delete;
  ~CountedMegabyte() { --megabytes_in_use; }

  std::array<float, 1 << 18> values;
};

struct Megabyte : Transform {
  static constexpr About about{"test.megabyte", "Gives a megabyte."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};

  void process(Item& item) const override {
    const auto held = std::make_shared<CountedMegabyte>();
    item.set(output,
             {Tensor::view(DType::f32, {1, std::ssize(held->values)}, held->values.data(), held)});
  }
};
FOVEA_NODE(Megabyte);

struct CountMegabytes : Serial {
  static constexpr About about{"test.count_megabytes", "Slowly counts those in use."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> count{this, "count", ""};

  void process(Item& item) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    item.set(count, Vectors::single({static_cast<float>(megabytes_in_use)}));
  }
};
FOVEA_NODE(CountMegabytes);

struct CountFrames : Serial {
  static constexpr About about{"test.count_frames", "Logs the frame count of each stream."};
  Input<Image> image{this, "image", ""};

  void process(Item& item) override { frame_count += item.get_stream_id() != 0 ? 1 : 0; }
  void end_stream(const Context& context) override {
    context.note(message("stream of ", frame_count, " frames"));
    frame_count = 0;
  }
  int frame_count = 0;
};
FOVEA_NODE(CountFrames);

struct Scratch : Transform {
  static constexpr About about{"test.scratch",
                               "Takes a megabyte for a while, and counts those in use."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> count{this, "count", ""};

  void process(Item& item) const override {
    item.reserve(1 << 20);
    const auto held = std::make_unique<CountedMegabyte>();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    item.set(count, Vectors::single({static_cast<float>(megabytes_in_use)}));
  }
};
FOVEA_NODE(Scratch);

struct AllParams : Transform {
  static constexpr About about{"test.params", "Has one parameter of each kind."};
  Input<Vectors> input{this, "input", ""};
  Output<Vectors> output{this, "output", ""};
  Param<bool> flag{this, "flag", false, ""};
  Param<int> count{this, "count", 1, "", {1, 10}};
  Param<double> rate{this, "rate", 0.1, ""};
  Param<std::string> name{this, "name", "", ""};
  Param<std::vector<int>> sizes{this, "sizes", {1, 2}, ""};
  Param<std::vector<double>> rates{this, "rates", {0.5}, ""};
  Param<std::vector<std::string>> names{this, "names", {"a"}, ""};

  void process(Item& item) const override {
    item.set(output, Vectors::single({*flag ? 1.0F : 0.0F, 1.0F * *count, static_cast<float>(*rate),
                                      1.0F * name->size(), 1.0F * sizes->back(),
                                      static_cast<float>(rates->back()), 1.0F * names->size()}));
  }
};

FOVEA_NODE(Numbers);
FOVEA_NODE(Sum);
FOVEA_NODE(BatchedSum);
FOVEA_NODE(RunningSum);
FOVEA_NODE(Mirror);
FOVEA_NODE(Centre);
FOVEA_NODE(Miner);
FOVEA_NODE(ManyRegions);
FOVEA_NODE(Faulty);
FOVEA_NODE(AllParams);

}  // namespace
}  // namespace fovea
