// The commands, each with its parsed arguments. A failure throws `Error`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gprelm/gprelm.hpp"
#include "tables/columns/load.hpp"

namespace gprelm::cli {

struct TrainingArguments {
  std::vector<std::string> data{};
  std::optional<std::string> layer_file{};
  tables::DataOptions reading{};
  bool json = false;
};

struct FitArguments : TrainingArguments {
  std::string output{};
  /// With it, only `compute` and `precision` have been given among the options.
  std::optional<std::string> like{};
  FitOptions options{};
};

struct CvArguments : TrainingArguments {
  ValidationOptions options{};
};

struct UpdateArguments {
  std::string model{};
  std::vector<std::string> data{};
  std::string output{};
  tables::DataOptions reading{};
  UpdateOptions options{};
  bool json = false;
};

struct MergeArguments {
  std::vector<std::string> models{};
  std::string output{};
  Compute compute{};
  bool json = false;
};

struct InfoArguments {
  std::string model{};
  Compute compute{};
  bool json = false;
};

struct DevicesArguments {
  bool json = false;
};

/// For `predict` and `score`.
struct PredictArguments {
  std::string model{};
  std::string data{};
  std::string output = "-";
  tables::DataOptions reading{};
  PredictOptions options{};
  std::vector<std::string> quantiles{};  ///< As they were spelled, for the columns' names.
  bool contributions = false;
  bool json = false;
};

struct ExportArguments {
  std::string model{};
  std::string output{};
};

enum class Problem { sinc, friedman };

struct GenerateArguments {
  Problem problem = Problem::sinc;
  Index rows = 0;
  std::optional<Index> inputs{};
  std::uint64_t seed = 0;
  std::string output{};
};

struct BenchArguments {
  std::vector<Index> rows{};  ///< Empty for sizes that suit each device.
  Index inputs = 16;
  std::optional<tables::Task> task{};
  std::optional<std::string> layer_file{};
  FitOptions options{};
  bool json = false;
};

void run_fit(const FitArguments& arguments);
void run_predict(const PredictArguments& arguments);
void run_score(const PredictArguments& arguments);
void run_cv(const CvArguments& arguments);
void run_update(const UpdateArguments& arguments);
void run_merge(const MergeArguments& arguments);
void run_export(const ExportArguments& arguments);
void run_info(const InfoArguments& arguments);
void run_devices(const DevicesArguments& arguments);
void run_generate(const GenerateArguments& arguments);
void run_bench(const BenchArguments& arguments);

}  // namespace gprelm::cli
