#pragma once

// Each command, as it is called once the command line is read. Each returns the exit status.

#include <optional>
#include <string>
#include <vector>

#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

namespace cli {

/// Options that say how a pipeline runs.
struct PipelineArguments {
  std::string text = "copy";
  std::string device = "auto";
  std::vector<std::string> settings;
  std::vector<std::string> pictures;
};

struct RunArguments {
  PipelineArguments pipeline;
  std::vector<std::string> inputs;
  std::optional<std::string> files_from;
  std::optional<std::string> root;
  bool recursive = false;
  std::optional<std::string> output;
  bool skip_existing = false;
  std::optional<std::uint64_t> max_memory_bytes;
  std::optional<std::string> raw;
  std::optional<std::string> raw_out;
  std::optional<std::string> format;
  pixfuse::LoadOptions loading{.require_whole = true};
  pixfuse::SaveOptions saving;
  bool strip = false;
  bool draft = false;
  bool gpu_jpeg = false;
  bool in_place = false;
  int threads = 0;
  bool time = false;
  bool json = false;
};

/// Takes the words after the program's name.
int run_command(const std::vector<std::string>& words);

int run(const RunArguments& arguments);
/// What `run` does with raw frames.
int run_frames(const RunArguments& arguments, const pixfuse::Pipeline& pipeline);
/// What `run` does with a pipeline that ends in numbers.
int measure(const RunArguments& arguments, const pixfuse::Pipeline& pipeline);
int info(const std::vector<std::string>& inputs, const pixfuse::LoadOptions& loading, bool json);
int compare(const std::string& first_name, const std::string& second_name,
            const pixfuse::LoadOptions& loading, double tolerance);
int explain(const RunArguments& arguments, const std::optional<std::string>& input);
int ops(const std::optional<std::string>& name, bool json);
int doctor();
/// Checks the arguments, and starts the viewer.
int view(RunArguments arguments, const std::optional<std::string>& screenshot);

}  // namespace cli
