#include "backend/cuda/runtime/compiler/nvrtc.hpp"
#include "backend/cuda/runtime/gpu.hpp"
#include "base/log.hpp"
#include "c/barrier.hpp"
#include "c/convert.hpp"

namespace c = pixfuse::detail::c;
namespace gpu = pixfuse::detail::cuda;

const char* PXF_CALL pxf_version() {
  return PIXFUSE_VERSION;
}

pxf_status PXF_CALL pxf_set_log_callback(pxf_log_callback callback, void* context) {
  return c::barrier([&] { pixfuse::detail::set_log_handler(callback, context); });
}

pxf_status PXF_CALL pxf_check_device(pxf_device device) {
  return c::barrier([&] {
    const pixfuse::Device chosen = c::to_device(device);
    if (chosen.kind != pixfuse::Device::Kind::cuda) return;
    const int architecture = gpu::Gpu::get(chosen.index).info().architecture;
    gpu::Nvrtc::find({architecture, gpu::driver().version});
  });
}
