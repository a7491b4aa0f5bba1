// Each command's options. A program adds the commands that it offers, each with what runs it.
#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "cli/parser.hpp"

namespace gprelm::cli {

template <class Arguments>
using Run = std::function<void(const Arguments&)>;

void add_fit(Parser& parser, const Run<FitArguments>& run);
void add_predict(Parser& parser, const Run<PredictArguments>& run);
void add_score(Parser& parser, const Run<PredictArguments>& run);
void add_cv(Parser& parser, const Run<CvArguments>& run);
void add_update(Parser& parser, const Run<UpdateArguments>& run);
void add_merge(Parser& parser, const Run<MergeArguments>& run);
void add_export(Parser& parser, const Run<ExportArguments>& run);
void add_info(Parser& parser, const Run<InfoArguments>& run);
void add_devices(Parser& parser, const Run<DevicesArguments>& run);
void add_generate(Parser& parser, const Run<GenerateArguments>& run);
void add_bench(Parser& parser, const Run<BenchArguments>& run);

}  // namespace gprelm::cli
