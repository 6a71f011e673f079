#include "renderer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace viewer {

const Scene& Renderer::render(const Job& job) {
  last_files_ = std::exchange(files_, {});
  scene_.error.clear();
  const bool is_same_text = good_pipeline_ && job.pipeline == good_text_;
  try {
    const bool is_blank = job.pipeline.find_first_not_of(' ') == std::string::npos;
    const pf::Pipeline pipeline = is_same_text ? *good_pipeline_
                                  : is_blank   ? pf::copy()
                                               : pf::Pipeline::parse(job.pipeline);
    run(pipeline, job);
    good_pipeline_ = pipeline;
    good_text_ = job.pipeline;
  } catch (const std::exception& error) {
    scene_.error = error.what();
    // While the edited text is wrong, the last pipeline that worked is run, so that the picture
    // still follows the time, the knobs and the files.
    if (good_pipeline_ && !is_same_text) {
      try {
        run(*good_pipeline_, job);
      } catch (const std::exception&) {
        // The error in the edited text is the one to show.
      }
    }
  }
  // A picture that came from a pipe is kept even when unused, since it can't be read again.
  for (auto& [path, file] : last_files_) {
    if (file.picture && file.stamp == Stamp{}) files_.try_emplace(path, std::move(file));
  }
  last_files_.clear();
  return scene_;
}

bool Renderer::is_stale() const {
  return std::ranges::any_of(
      files_, [](const auto& entry) { return stamp_of(entry.first) != entry.second.stamp; });
}

std::shared_ptr<const Picture> Renderer::open(const Path& path) {
  const auto [entry, is_new] = files_.try_emplace(path, File{stamp_of(path), nullptr, "", {}});
  File& file = entry->second;
  if (const auto last = last_files_.find(path);
      last != last_files_.end() && last->second.stamp == file.stamp) {
    file = last->second;
  } else if (is_new) {
    pf::LoadOptions options = settings_.loading;
    options.on_warning = [&](const std::string& warning) { file.warnings.push_back(warning); };
    try {
      pf::Image image = pf::load(path, options);
      if (settings_.running.device.kind == pf::Device::Kind::cuda)
        image = image.to(settings_.running.device);
      file.picture = std::make_shared<Picture>(std::move(image), settings_.running.threads);
    } catch (const std::exception& error) {
      file.error = error.what();
    }
  }
  if (!file.picture) throw std::runtime_error(file.error);
  return file.picture;
}

void Renderer::run(const pf::Pipeline& pipeline, const Job& job) {
  if (pipeline.needs_input() && !job.input)
    throw std::runtime_error(
        "drop a picture here, or start with a source, such as canvas(800, 600)");
  const std::shared_ptr<const Picture> before = pipeline.needs_input() ? open(*job.input) : nullptr;

  pf::RunOptions options = settings_.running;
  options.numbers.clear();
  // The knobs are set before the run, so that a value which the run refuses can still be corrected.
  scene_.knobs.clear();
  for (const pf::VariableInfo& variable : pipeline.variables()) {
    const std::string& name = variable.name;
    if (variable.kind == pf::VariableInfo::Kind::picture) {
      if (const auto named = settings_.pictures.find(name); named != settings_.pictures.end())
        options.inputs[name] = open(named->second)->image();
      continue;
    }
    const Knob& knob = scene_.knobs.emplace_back(
        knob_for(variable, before ? full_scale(before->image().format()) : 255));
    const double value = job.numbers.contains(name) ? job.numbers.at(name) : knob.start;
    const bool is_count = variable.kind == pf::VariableInfo::Kind::whole_number;
    options.numbers[name] = is_count ? std::floor(value) : value;
  }

  pf::Timing timing;
  options.timing = &timing;
  const pf::Image none;
  const pf::Image& input = before ? before->image() : none;
  if (pipeline.measures()) {
    scene_.measured = {pipeline.columns(), pipeline.measure(input, options)};
    scene_.after = before;
  } else {
    scene_.after = std::make_shared<Picture>(pipeline(input, options), options.threads);
    scene_.measured = {};
  }
  scene_.before = before;
  scene_.input = before ? job.input : std::nullopt;
  scene_.warnings = before ? files_.at(*job.input).warnings : std::vector<std::string>();
  scene_.timing = timing;
}

}  // namespace viewer
