#pragma once

// OpenGL's textures, as CUDA sees them. The texture's OpenGL context is current in every call.

#include <string>

#include <pixfuse/view.hpp>

#include "backend/cuda/runtime/gpu.hpp"

namespace pixfuse::detail::cuda {

/// A GL_TEXTURE_2D that is registered with one GPU, or the reason why it couldn't be.
class SharedTexture {
 public:
  SharedTexture(int gpu_index, unsigned texture);
  SharedTexture(const SharedTexture&) = delete;
  SharedTexture& operator=(const SharedTexture&) = delete;
  ~SharedTexture();

  /// Why the GPU can't reach the texture, or nothing if it can.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// Whether the texture is registered with this GPU, and the GPU hasn't been reset since.
  [[nodiscard]] bool serves(int gpu_index) const { return &Gpu::get(gpu_index) == &gpu_; }
  /// Forgets the registration. Use it when the OpenGL context isn't current, since unregistering
  /// isn't safe then.
  void abandon() { resource_ = nullptr; }

  /// Copies row 0 and those after it into dense device memory, and waits.
  void copy_to(const View& rows) const;

 private:
  friend class MappedTexture;

  const Gpu& gpu_;
  Handle resource_ = nullptr;
  std::string problem_;
};

/// Maps a texture for the work of one stream of the current CUDA context. OpenGL mustn't use the
/// texture meanwhile.
class MappedTexture {
 public:
  MappedTexture(const SharedTexture& texture, Handle stream);
  MappedTexture(const MappedTexture&) = delete;
  MappedTexture& operator=(const MappedTexture&) = delete;
  ~MappedTexture() { static_cast<void>(give_back()); }

  [[nodiscard]] Handle array() const;
  /// A surface object through which a kernel can store to the texture.
  Handle surface();

  /// Waits for the stream, does the destructor's work, and reports a failure.
  void finish();

 private:
  Result give_back();

  const Driver& driver_;
  Handle resource_;
  Handle stream_;
  unsigned long long surface_ = 0;
};

/// Where a run's last stage stores, in place of its output's view.
struct TextureTarget {
  const SharedTexture* texture;  ///< Null in a run that is only prepared.
  bool is_bottom_first;
};

}  // namespace pixfuse::detail::cuda
