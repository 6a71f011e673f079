#pragma once

#include <string>
#include <utility>

#include "exhaustion/sweep.hpp"
#include "support/expect.hpp"
#include "support/file_bytes.hpp"
#include "support/pictures.hpp"

namespace test {

inline pf::Image picture_for_jobs(int width = 40, int height = 24, pf::Format format = pf::rgba8) {
  Random random(1);
  return noise(random, width, height, format);
}

/// Empties `kept`, and returns its pixels and metadata, or nothing if it was empty already.
inline std::string take_image(pf::Image& kept) {
  pf::Image image = std::move(kept);
  kept = {};
  if (image.data() == nullptr) return "";
  if (image.device() != pf::cpu()) image = image.to(pf::cpu());
  const pf::Metadata& metadata = image.metadata();
  return std::string(static_cast<const char*>(image.data()), image.size_bytes()) +
         text_of(metadata.icc_profile) + text_of(metadata.exif) + text_of(metadata.xmp);
}

/// A job whose result is the image that `make` returns.
template <class Make>
Job image_job(std::string name, Make make) {
  const auto kept = std::make_shared<pf::Image>();
  return {std::move(name), [=] { *kept = make(); }, [=] { return take_image(*kept); }};
}

/// A job whose result is a host image, which `fill` stores into.
template <class Fill>
Job filling_job(std::string name, pf::Image& output, Fill fill) {
  const auto take = [&output] {
    std::string bytes(static_cast<const char*>(output.data()), output.size_bytes());
    std::memset(output.data(), 0, output.size_bytes());
    return bytes;
  };
  return {std::move(name), fill, take, false};
}

/// A job whose result is the folder's only file, which `write` replaces.
template <class Write>
Job file_job(const TemporaryFolder& folder, const std::string& name, Write write) {
  const std::filesystem::path path = folder / name;
  write_text(path, "old");
  const auto take = [&folder, path] {
    std::string bytes = std::to_string(folder.file_count()) + read_text(path);
    if (bytes != "1old") write_text(path, "old");
    return bytes;
  };
  return {name, [=] { write(path); }, take};
}

inline Job that_may_throw_bad_alloc(Job job) {
  job.may_throw_bad_alloc = true;
  return job;
}

}  // namespace test
