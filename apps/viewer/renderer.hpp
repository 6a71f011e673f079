#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files.hpp"
#include "knob.hpp"
#include "picture.hpp"

namespace viewer {

using Numbers = std::map<std::string, double>;

/// A request from the window: a pipeline to run, with its input and numbers.
struct Job {
  std::string pipeline;
  std::optional<Path> input;
  Numbers numbers;  ///< A name that isn't here takes its knob's starting value.

  bool operator==(const Job&) const = default;
};

/// The result of a job. After an error, the pictures and numbers are still the last good ones.
struct Scene {
  std::string error;
  std::vector<std::string> warnings;
  std::optional<Path> input;  ///< The file that `before` came from.
  std::shared_ptr<const Picture> before;
  std::shared_ptr<const Picture> after;
  pf::Table measured;  ///< A measurement has numbers, but no columns.
  std::vector<Knob> knobs;
  pf::Timing timing;
};

/// Turns jobs into scenes. It keeps the loaded files and the parsed pipeline from one job to the
/// next.
class Renderer {
 public:
  explicit Renderer(const Settings& settings) : settings_(settings) {}

  const Scene& render(const Job& job);
  /// Whether a file that the last job read has changed since.
  [[nodiscard]] bool is_stale() const;

 private:
  struct File {
    Stamp stamp;
    std::shared_ptr<const Picture> picture;  // Null if the file can't be read.
    std::string error;
    std::vector<std::string> warnings;
  };

  std::shared_ptr<const Picture> open(const Path& path);
  void run(const pf::Pipeline& pipeline, const Job& job);

  const Settings& settings_;
  std::map<Path, File> files_;
  std::map<Path, File> last_files_;
  std::optional<pf::Pipeline> good_pipeline_;
  std::string good_text_;
  Scene scene_;
};

}  // namespace viewer
