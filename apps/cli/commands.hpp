#pragma once

// Each command, as main.cpp calls it once the command line is read. Each returns the exit status.

#include <optional>
#include <string>
#include <vector>

namespace cli {

/// Options that say how a pipeline runs.
struct PipelineArguments {
  std::string text = "copy";
  std::string device = "auto";
  std::vector<std::string> settings;
};

struct RunArguments {
  PipelineArguments pipeline;
  std::vector<std::string> inputs;
  std::optional<std::string> output;
  std::optional<std::string> format;
  bool in_place = false;
  int threads = 0;
  bool time = false;
  bool json = false;
};

int run(const RunArguments& arguments);
int info(const std::vector<std::string>& inputs, bool json);
int compare(const std::string& first_name, const std::string& second_name, double tolerance);
int explain(const PipelineArguments& arguments, const std::optional<std::string>& input, bool json);
int ops(const std::optional<std::string>& name, bool json);
int doctor();

}  // namespace cli
