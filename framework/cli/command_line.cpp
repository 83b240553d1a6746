#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <climits>
#include <functional>
#include <vector>

#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/terminal.hpp"
#include "runtime/memory.hpp"
#include "support/installation.hpp"
#include "support/names.hpp"
#include "support/usage_error.hpp"

namespace fovea::cli {
namespace {

constexpr const char* graph_help = "A graph file, or a shipped graph such as classify/phow";
constexpr const char* either_help = "A model file, a graph file or a shipped graph";
constexpr int most_threads = 4096;

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", message("fovea ", version()));
    app_.footer(
        "DATA is a folder of class folders; a CSV, IDX or CIFAR-10 file; or boxes as VOC, "
        "COCO,\nYOLO, LabelMe or text.\n"
        "Exit status: 0 done, 1 failed, 2 wrong call or graph.\n\nExample:\n"
        "  fovea run classify/transfer --train photos --test-fraction 0.3\n\n"
        "'fovea COMMAND --help' has more.");
    app_.require_subcommand(0, 1);
    add_run();
    add_train();
    add_tune();
    add_eval();
    add_predict();
    add_explain();
    add_score();
    add_data();
    add_cache();
    add_inspection();
    add_plugin_tools();
    add_completion();
  }

  void run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return;
    } catch (const CLI::ParseError& error) {
      throw UsageError(explain(error));
    }
    if (app_.get_subcommands().empty()) throw UsageError("name a command\n", app_.help());
  }

 private:
  std::string explain(const CLI::ParseError& error) {
    if (app_.get_subcommands().empty()) {
      if (app_.remaining().empty()) return message(error.what(), "\nsee 'fovea --help'");
      std::vector<std::string> commands;
      for (const auto& [name, options] : vocabulary()) commands.push_back(name);
      const std::string typed = app_.remaining().front();
      return message("there is no command '", typed, "'", suggestion(typed, commands));
    }
    const CLI::App& command = *app_.get_subcommands().front();
    for (const std::string& extra : command.remaining()) {
      if (!extra.starts_with("--") || extra == "--") continue;
      return message("'", command.get_name(), "' has no option ", extra,
                     suggestion(extra, vocabulary()[command.get_name()]));
    }
    return message(error.what(), "\nsee 'fovea ", command.get_name(), " --help'");
  }

  Vocabulary vocabulary() const {
    Vocabulary known;
    for (const CLI::App* command : app_.get_subcommands({})) {
      if (command->get_group().empty()) continue;
      auto& options = known[command->get_name()];
      for (const CLI::Option* option : command->get_options()) {
        for (const std::string& name : option->get_lnames()) options.push_back("--" + name);
      }
    }
    return known;
  }

  CLI::App& command(const char* name, const char* help,
                    const std::function<void(const Arguments&)>& action, const char* examples) {
    CLI::App& added = *app_.add_subcommand(name, help);
    added.group("Commands")->footer(message("Examples:\n", examples));
    added.callback([this, name, action] {
      arguments_.command = name;
      arguments_.mpi ? run_on_ranks(arguments_, action) : action(arguments_);
    });
    return added;
  }

  void subject(CLI::App& to, const char* name, const char* help) {
    to.add_option(name, arguments_.subject, help)->required()->type_name("");
  }

  static CLI::Option* text(CLI::App& to, const char* name, std::string& value, const char* type,
                           const char* help) {
    return to.add_option(name, value, help)->type_name(type);
  }

  static CLI::Option* repeatable(CLI::App& to, const char* name, std::vector<std::string>& values,
                                 const char* type, const char* help) {
    return to.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  static CLI::Option* count(CLI::App& to, const char* name, int& value, const char* help,
                            int most = INT_MAX) {
    return to.add_option(name, value, help)
        ->type_name("N")
        ->check(CLI::Range(1, most).description(""));
  }

  void add_plugin_path(CLI::App& to) {
    repeatable(to, "--plugin-path", arguments_.plugin_paths, "DIR",
               "Also look for plugins here; so does FOVEA_PLUGIN_PATH");
  }

  void add_graph_options(CLI::App& to) {
    repeatable(to, "--set", arguments_.overrides, "NODE.KEY=VALUE",
               "Change a parameter, or with NODE.use= a whole stage");
    add_plugin_path(to);
  }

  void add_job_options(CLI::App& to) {
    add_graph_options(to);
    count(to, "--threads", arguments_.threads, "Use this many threads, not one a core",
          most_threads);
    to.add_option_function<std::string>(
          "--memory", [this](const std::string& size) { arguments_.memory = bytes_in(size); },
          "The budget for items and rows, such as 4G (default: half of what there is)")
        ->type_name("SIZE");
    to.add_option("--seed", arguments_.seed, "Seed of every random choice (default 0)")
        ->type_name("N");
    text(to, "--out", arguments_.out, "DIR",
         "Folder for the report, exports and files that nodes write");
    to.add_flag("--json", arguments_.json, "Print results as JSON");
    to.add_flag("--strict", arguments_.strict, "Stop at the first image that fails");
    to.add_flag("--profile", arguments_.profile, "Print the time spent in each node");
    text(to, "--trace", arguments_.trace, "FILE", "Write a timeline that Perfetto opens");
  }

  CLI::Option* fraction(CLI::App& to, const char* name, const char* help) {
    return to.add_option(name, arguments_.test_fraction, help)
        ->type_name("F")
        ->check(CLI::Range(0.001, 0.999).description(""));
  }

  void add_mpi(CLI::App& to) {
    to.add_flag("--mpi", arguments_.mpi, "Share the work among the ranks of mpirun or srun");
  }

  void add_no_cache(CLI::App& to) {
    to.add_flag("--no-cache", arguments_.no_cache, "Neither read nor write the cache");
  }

  void add_fitting_options(CLI::App& to) {
    text(to, "--group-by", arguments_.group_by, "REGEX",
         "Keep images together in splits whose paths give the same match");
    add_job_options(to);
    add_no_cache(to);
    add_mpi(to);
  }

  void add_tune() {
    CLI::App& tune =
        command("tune", "Cross-validate settings and graphs, then refit the best", tune_command,
                "  fovea tune classify/phow --data photos --grid model.c=1,10,100 -o photos.fovea\n"
                "  fovea tune classify/gist classify/spm --data photos --grid "
                "gist:model.gamma=0.5,1,2 --test new_photos");
    tune.add_option("GRAPH", arguments_.paths,
                    "One or more. GRAPH: before a --grid or --set aims it at one")
        ->required()
        ->type_name("");
    text(tune, "--data,--train", arguments_.train, "DATA", "Images to cross-validate and refit on")
        ->required();
    repeatable(tune, "--grid", arguments_.grids, "NODE.KEY=A,B",
               "Values to try; NODE.use= tries whole stages");
    count(tune, "--random", arguments_.random, "Try N random points; a grid may then be LOW..HIGH",
          10'000);
    auto* folds =
        tune.add_option("--folds", arguments_.folds, "Of the cross-validation (default 5)")
            ->type_name("K")
            ->check(CLI::Range(2, 10'000).description(""));
    auto* share = fraction(tune, "--hold-out", "Validate on this share of each class instead")
                      ->excludes(folds);
    auto* repeats = count(tune, "--repeats", arguments_.repeats, "Split N times over", 10'000);
    text(tune, "--validation", arguments_.validation, "DATA", "Validate on these images instead")
        ->excludes(folds, share, repeats);
    text(tune, "--metric", arguments_.metric, "NAME",
         "Rank by this (default mean_class_accuracy, or the first)");
    text(tune, "--test", arguments_.test, "DATA", "Score each graph's best on these, once");
    count(tune, "--per-class", arguments_.per_class, "Use the first N images of each class");
    count(tune, "--test-per-class", arguments_.test_per_class, "Test on the first N of each class");
    tune.add_flag("--curves", arguments_.curves, "Add training scores and a learning curve");
    text(tune, "-o,--output", arguments_.output, "MODEL", "Save the refitted best");
    add_fitting_options(tune);
    tune.add_flag("--save-folds", arguments_.save_folds, "Save the best's model of each fold")
        ->needs("--out");
  }

  void add_cache() {
    CLI::App& cache =
        command("cache", "Show or clear the cache", cache_command, "  fovea cache --clear");
    cache.add_flag("--clear", arguments_.clear, "Remove all entries; downloaded weights stay");
    cache.add_flag("--json", arguments_.json, "Print results as JSON");
  }

  void add_run() {
    CLI::App& run = command("run", "Fit a graph, then evaluate it", run_command,
                            "  fovea run classify/phow --train photos/train --test photos/test\n"
                            "  fovea run classify/phow --train photos --test-fraction 0.3 --set "
                            "model.use=classifier.knn");
    subject(run, "GRAPH", graph_help);
    auto* train = text(run, "--train,--data", arguments_.train, "DATA", "Images to fit on");
    text(run, "--test", arguments_.test, "DATA", "Images to evaluate on");
    auto* share =
        fraction(run, "--test-fraction", "Hold out this share of each training class instead")
            ->needs(train);
    count(run, "--per-class", arguments_.per_class, "Fit on the first N images of each class");
    count(run, "--test-per-class", arguments_.test_per_class,
          "Evaluate on the first N of each class");
    auto* output =
        text(run, "-o,--output", arguments_.output, "MODEL", "Also save the model")->needs(train);
    add_fitting_options(run);
    add_min_score(run);
    count(run, "--repeats", arguments_.repeats, "Give the mean and deviation over N random splits",
          10'000)
        ->needs(share)
        ->excludes(output)
        ->excludes("--min-score");
  }

  void add_train() {
    CLI::App& train = command("train", "Fit a graph and save it as one model file", train_command,
                              "  fovea train classify/phow --data photos -o photos.fovea");
    subject(train, "GRAPH", graph_help);
    text(train, "--data", arguments_.train, "DATA", "Images to fit on")->required();
    text(train, "-o,--output", arguments_.output, "MODEL", "The file to write")
        ->required()
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
    count(train, "--per-class", arguments_.per_class, "Fit on the first N images of each class");
    add_fitting_options(train);
  }

  void add_eval() {
    CLI::App& eval = command("eval", "Evaluate a saved model", eval_command,
                             "  fovea eval photos.fovea --data new_photos --json");
    subject(eval, "MODEL", "A file from 'fovea train'");
    text(eval, "--data", arguments_.test, "DATA", "Images to evaluate on")->required();
    count(eval, "--per-class,--test-per-class", arguments_.test_per_class,
          "Evaluate on the first N of each class");
    add_job_options(eval);
    add_no_cache(eval);
    add_mpi(eval);
    add_min_score(eval);
  }

  void add_predict() {
    CLI::App& predict =
        command("predict", "Apply a model to files, folders or a video", predict_command,
                "  fovea predict photos.fovea cat.jpg holiday/ clip.mp4\n"
                "  fovea predict photos.fovea list.txt --csv --all-scores > labels.csv\n"
                "  fovea predict photos.fovea holiday/ --export pyramid --out features");
    subject(predict, "MODEL", "A model file, or a graph with nothing to fit");
    predict
        .add_option("PATH", arguments_.paths, "Images, folders, .txt lists of images, or videos")
        ->required()
        ->type_name("");
    add_job_options(predict);
    add_min_score(predict);
    add_mpi(predict);
    text(predict, "--shard", arguments_.shard, "I/N",
         "Take only block I of N of the inputs; 0 stands for N");
    predict.add_flag("--csv", arguments_.csv, "Print results as CSV")->excludes("--json");
    predict.add_flag("--all-scores", arguments_.all_scores, "Print every class's score");
    predict
        .add_flag("--counts", arguments_.counts,
                  "Print, as CSV, how many objects of each class there are")
        ->excludes("--json");
    repeatable(predict, "--export", arguments_.exports, "NODE", "Save NODE[.PORT][:TENSOR] as .npy")
        ->needs("--out");
  }

  void add_explain() {
    CLI::App& explain =
        command("explain", "Show which parts of an image a classifier relies on", explain_command,
                "  fovea explain photos.fovea cat.jpg --out pictures");
    subject(explain, "MODEL", "A classifier from 'fovea train'");
    explain.add_option("PATH", arguments_.paths, "Images, folders or lists of images")
        ->required()
        ->type_name("");
    text(explain, "--class", arguments_.label, "NAME", "Explain this class, not the predicted one");
    count(explain, "--steps", arguments_.steps, "Cover N x N places (default 12)", 256);
    explain.add_option("--patch", arguments_.patch, "Cover this share of each side (default 0.25)")
        ->type_name("F")
        ->check(CLI::Range(0.001, 1.0).description(""));
    add_job_options(explain);
  }

  void add_score() {
    const auto action = [](Arguments arguments) {
      arguments.subject = "score/" + arguments.subject;
      score_command(arguments);
    };
    CLI::App& score = command(
        "score", "Score anyone's detections against the truth", action,
        "  fovea score --truth instances.json --detections results.json --metric coco\n"
        "  fovea score --truth VOC/ImageSets/Main/val.txt --detections found/ --metric voc07");
    text(score, "--truth", arguments_.test, "DATA", "Boxes in any format that Fovea reads")
        ->required();
    text(score, "--detections", arguments_.detections, "PATH",
         "COCO results, or a folder with a text file for each image")
        ->required();
    text(score, "--metric", arguments_.subject, "", "")
        ->required()
        ->check(CLI::IsMember({"coco", "voc07", "voc12", "proposals"}));
    add_job_options(score);
  }

  void add_data() {
    CLI::App& data =
        command("data", "Summarise a data set and find its faults", data_command,
                "  fovea data photos\n  fovea data VOC/ImageSets/Main/train.txt --json");
    text(data, "DATA", arguments_.train, "", "Anything that 'train' reads")->required();
    add_job_options(data);
  }

  void add_min_score(CLI::App& to) {
    to.add_option("--min-score", arguments_.min_score, "Report the boxes that score at least this")
        ->type_name("S");
  }

  void add_inspection() {
    CLI::App& check = command("check", "Find a graph's mistakes without running it", check_command,
                              "  fovea check my.yaml --set words.size=1000");
    subject(check, "GRAPH", either_help);
    add_graph_options(check);
    check.add_flag("--json", arguments_.json, "Print results as JSON");

    CLI::App& draw = command("draw", "Draw a graph as DOT or SVG", draw_command,
                             "  fovea draw classify/phow -o phow.svg");
    subject(draw, "GRAPH", either_help);
    text(draw, "-o,--output", arguments_.output, "FILE", "Write here, in the format of the suffix");
    text(draw, "--format", arguments_.format, "", "Default: dot")
        ->check(CLI::IsMember({"dot", "svg"}));
    add_graph_options(draw);

    CLI::App& nodes = command("nodes", "List the nodes, or describe one", nodes_command,
                              "  fovea nodes classifier\n  fovea nodes descriptor.dense_sift");
    text(nodes, "NAME", arguments_.subject, "", "A node, or a family of nodes");
    add_plugin_path(nodes);
    nodes.add_flag("--json", arguments_.json, "Print the declarations as JSON");
    nodes.add_flag("--markdown", arguments_.markdown, "Print a reference page")->excludes("--json");
    nodes.add_flag("--schema", arguments_.schema, "Print a JSON Schema of graph files")
        ->excludes("--json", "--markdown");
  }

  void add_plugin_tools() {
    CLI::App& scaffold =
        command("new-plugin", "Start a plugin in a new folder", new_plugin_command,
                "  fovea new-plugin texture\n  fovea new-plugin patches --kind descriptor");
    subject(scaffold, "NAME", "Names the folder and the family of its nodes");
    text(scaffold, "--kind", arguments_.kind, "",
         "What the example makes: one vector an image (default), or local descriptors")
        ->check(CLI::IsMember({"vectors", "descriptor"}));

    CLI::App& manifest = command("manifest", "Write the manifest of a plugin built without CMake",
                                 manifest_command, "  fovea manifest texture.so");
    subject(manifest, "PLUGIN", "The shared library");
  }

  void add_completion() {
    const auto script = [](const Arguments& arguments) {
      print(completion_script(arguments.subject));
    };
    CLI::App& completion =
        command("completion", "Print a shell's completion script", script,
                "  source <(fovea completion bash)\n  fovea completion fish | source");
    text(completion, "SHELL", arguments_.subject, "", "")
        ->required()
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));

    const auto answer = [this](const Arguments& arguments) {
      for (const std::string& word : completions(arguments.subject, vocabulary()))
        print(word + "\n");
    };
    CLI::App& complete = command("complete", "Answer a completion script", answer, "");
    subject(*complete.group(""), "LINE", "The command line up to the cursor");
  }

  CLI::App app_{"Visual recognition pipelines as YAML graphs of plugins.", "fovea"};
  Arguments arguments_;
};

}  // namespace

void run_command_line(int argc, char** argv) {
  CommandLine().run(argc, argv);
}

}  // namespace fovea::cli
