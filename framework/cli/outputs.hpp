// What the commands that fit and evaluate save, write into --out and print.
#pragma once

#include <memory>
#include <string>

#include "cli/job.hpp"
#include "report/coco_results.hpp"
#include "report/results.hpp"

namespace fovea::cli {

/// The data at a path, with the groups of --group-by.
Dataset open_data(const Arguments& arguments, const Graph& graph, Session& session,
                  const std::string& path, Purpose purpose, bool will_split = false);

/// Fits `job.graph`, and saves it if -o asks.
Training train_and_save(const Arguments& arguments, Job& job, const Dataset& data);

/// The file for a detector's results, if the caller named a folder for it.
std::unique_ptr<CocoResults> open_detections(const Arguments& arguments, const Graph& graph);

/// With --out, it also writes the predictions and notes the mistakes in `results`.
void evaluate_and_write(const Arguments& arguments, Job& job, const Dataset& data, Results& results,
                        bool keeps_rows = false);

/// Prints the results. With --out, it writes them, the resolved graph and the report, whose
/// pictures come from `shown`.
void finish(const Arguments& arguments, Job& job, Results results, const Dataset* shown);

/// `--min-score` sets the parameter of that name in the node that gives the prediction.
void apply_min_score(const Arguments& arguments, Graph& graph);

}  // namespace fovea::cli
