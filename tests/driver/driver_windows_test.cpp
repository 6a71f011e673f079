// The way to the GPU on Windows: a fake nvcuda.dll, which this program links, and the real NVRTC.

#include <windows.h>

#include "fake_cuda/control.hpp"
#include "support/c_interface.hpp"

namespace test {
namespace {

TEST(WindowsDriver, NvrtcIsFoundAndItsKernelIsCachedLoadedAndLaunched) {
  const TemporaryFolder folder;
  SetEnvironmentVariableW(L"PIXFUSE_CACHE_DIR", nullptr);
  const std::filesystem::path local = std::filesystem::path(folder / "") / L"Пользователь";
  SetEnvironmentVariableW(L"LOCALAPPDATA", local.c_str());
  if (pxf_check_device(PXF_DEVICE_CUDA) != PXF_OK) {
    ASSERT_TRUE(contains(pxf_last_error(), {"NVRTC", "nvrtc64_"}));
    ASSERT_EQ(std::getenv("PIXFUSE_TEST_NEEDS_NVRTC"), nullptr) << pxf_last_error();
    GTEST_SKIP() << "skipped: " << pxf_last_error();
  }
  const Log log;
  Bytes bytes(4);
  const pxf_view view = view_of(bytes, 2, 2, PXF_GRAY8);
  pxf_options options = PXF_OPTIONS_INIT;
  options.device = PXF_DEVICE_CUDA;
  ASSERT_TRUE(is_ok(pxf_run(parsed("box_blur(1)").get(), &view, &view, &options)));
  EXPECT_EQ(bytes[0], '!');
  EXPECT_TRUE(contains(log.text, {"compiled the kernel box_small"}));
  EXPECT_EQ(fake_cuda::control().modules, 1);
  EXPECT_FALSE(std::filesystem::is_empty(local / "pixfuse"));

  CImage on_gpu;
  ASSERT_TRUE(is_ok(pxf_image_copy(&view, PXF_DEVICE_CUDA, on_gpu.out())));
  const pxf_view mistaken = pxf_host_view(on_gpu.view()->planes[0].data, 4, 2, 2, 0, PXF_GRAY8);
  EXPECT_TRUE(fails(pxf_apply("invert", &mistaken), PXF_ERROR_INVALID_ARGUMENT, {"on cuda:0"}));
}

}  // namespace
}  // namespace test
