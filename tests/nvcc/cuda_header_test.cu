// <pixfuse/cuda.cuh>. This file is compiled with and without PIXFUSE_CHECK_BOUNDS, and one program
// holds both, as a user's may.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <pixfuse/cuda.cuh>

namespace pf = pixfuse;

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define CUDA(...) EXPECT((__VA_ARGS__) == cudaSuccess)
// The error must name the statement's line, so each use has to fit on one.
#define THROWS(code, words, ...) throws(pf::ErrorCode::code, words, __LINE__, [&] { __VA_ARGS__; })
#define REFUSES(words, ...) THROWS(invalid_argument, words, __VA_ARGS__)
#define RUN(test) failures += run(#test, test)

#ifdef PIXFUSE_CHECK_BOUNDS
#define BUILD checked
constexpr const char* build_name = "checked";
#else
#define BUILD unchecked
constexpr const char* build_name = "unchecked";
#endif

namespace BUILD {

using Word = std::uint32_t;
using Words = std::vector<Word>;
using WordImage = pf::DeviceImage<Word>;
using WordView = pf::DeviceView<Word>;

static_assert(std::is_trivially_copyable_v<WordView>);
static_assert(std::is_convertible_v<WordView, pf::DeviceView<const Word>>);
static_assert(!std::is_convertible_v<pf::DeviceView<const Word>, WordView>);
static_assert(!std::is_copy_constructible_v<WordImage>);

void expect(bool holds, const std::string& what, int line) {
  if (!holds) throw std::runtime_error("line " + std::to_string(line) + ": " + what);
}

void throws(pf::ErrorCode code, const std::string& words, int line,
            const std::function<void()>& statement) {
  try {
    statement();
  } catch (const pf::Error& error) {
    const std::string message = error.what();
    const std::string place = "cuda_header_test.cu:" + std::to_string(line) + ": ";
    expect(error.code() == code && message.find(place) != std::string::npos &&
               message.find(words) != std::string::npos,
           "the wrong error: " + message, line);
    return;
  }
  expect(false, "nothing was thrown", line);
}

struct Skip {
  const char* reason;
};

int run(const char* name, void (*test)()) {
  try {
    test();
    std::cout << "[       OK ] " << build_name << '.' << name << std::endl;
    return 0;
  } catch (const Skip& skip) {
    std::cout << "[  SKIPPED ] " << build_name << '.' << name << ": " << skip.reason << std::endl;
    return 0;
  } catch (const std::exception& error) {
    std::cout << "[  FAILED  ] " << build_name << '.' << name << ": " << error.what() << std::endl;
    return 1;
  }
}

struct Stream {
  Stream() { CUDA(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(handle); }

  cudaStream_t handle = nullptr;
};

pf::View view_of(Words& words, int width, int height, pf::Format format = pf::rgba8) {
  return pf::host_view(words.data(), words.size() * sizeof(Word), width, height, 0, format);
}

Words words_of(const WordImage& image) {
  Words words(static_cast<std::size_t>(image.width()) * image.height(), 0xDEADBEEF);
  image.download(view_of(words, image.width(), image.height()));
  return words;
}

Words counting(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), Word{1});
  return words;
}

// It adds, so that a pixel visited twice shows.
void add_count(WordView view, std::optional<cudaStream_t> stream = {}) {
  const Word width = view.width();
  pf::for_each_pixel(
      view, [=] __device__(Word & pixel, int x, int y) { atomicAdd(&pixel, y * width + x + 1); },
      stream);
}

struct Fill {
  __device__ void operator()(Word& pixel, int /*x*/, int /*y*/) const { pixel = value; }

  Word value;
};

__global__ void store(WordView view, int x, int y, Word value) {
  view(x, y) = value;
}

void views_that_a_kernel_cannot_use_are_refused() {
  alignas(16) static unsigned char bytes[256];
  const auto claimed = [](pf::Address data, int stride, pf::Format format = pf::rgba8) {
    return pf::device_view(data, 128, 4, 2, stride, format);
  };
  const pf::View host = pf::host_view(bytes, 32, 4, 2, 0, pf::rgba8);
  const pf::View planar =
      pf::planar_view({bytes, bytes + 8, bytes + 16}, 8, 4, 2, 0, pf::rgb8, pf::Memory::cuda);
  const unsigned char* const constant = bytes;
  pf::View sliced = claimed(bytes, 32);
  sliced.planes[0].pixel_stride_bytes = 8;

  REFUSES("DeviceView: the view is host memory", WordView{host});
  REFUSES("the view is planar", pf::DeviceView<uchar3>{planar});
  REFUSES("read-only", WordView{claimed(constant, 0)});
  REFUSES("the pixel stride is 8 bytes; it must be 4", WordView{sliced});
  REFUSES("misaligned by 1; the pixel type needs a multiple of 4", WordView{claimed(bytes + 1, 0)});
  REFUSES("the stride is 18 bytes; the pixel type", WordView{claimed(bytes, 18)});
  REFUSES("DeviceView: the stride is 4 bytes, but a row", WordView{claimed(bytes, 4)});
  REFUSES("DeviceView: data is null", WordView{claimed(nullptr, 0)});
  REFUSES("no pixels", pf::for_each_pixel(WordView(), Fill{1}));

  const pf::View rgb = claimed(bytes, 0, pf::rgb8);
  const pf::View rgba = claimed(bytes, 0);
  const pf::View floats = claimed(bytes, 0, pf::gray32f);
  THROWS(format_mismatch, "has 4 bytes, but a pixel of rgb8 has 3", pf::DeviceView<uchar4>{rgb});
  THROWS(format_mismatch, "must be unsigned char", pf::DeviceView<char4>{rgba});
  THROWS(format_mismatch, "must be unsigned char", pf::DeviceView<const float>{rgba});
  THROWS(format_mismatch, "must be float", pf::DeviceView<const uchar4>{floats});
  THROWS(format_mismatch, "must be float", WordView{floats});
}

void images_that_cannot_exist_are_refused() {
  const int most = pf::max_side;
  REFUSES("DeviceImage: the size is 0x5", WordImage(0, 5, pf::rgba8));
  REFUSES("the size is 5x-1", WordImage(5, -1, pf::rgba8));
  REFUSES("would not fit", pf::DeviceImage<float4>(most, most, pf::rgba32f));
  THROWS(format_mismatch, "a pixel of gray8 has 1", WordImage(5, 5, pf::gray8));
  THROWS(format_mismatch, "must be short", pf::DeviceImage<std::uint16_t>(5, 5, pf::gray16s));
}

void memory_that_is_not_the_gpus_is_refused() {
  Words words(8);
  pf::View mislabelled = view_of(words, 4, 2);
  mislabelled.memory = pf::Memory::cuda;
  REFUSES("aren't CUDA device memory", WordView{mislabelled});

  WordImage image(1024, 1024, pf::rgba8);
  const WordView pixels = image.pixels();
  const std::ptrdiff_t far = std::ptrdiff_t{1} << 42;
  const pf::View overlong = pf::device_view(pixels.data(), 2 * far, 4, 2, far, pf::rgba8);
  REFUSES("passes the end of its CUDA allocation", WordView{overlong});

  image = {};
  REFUSES("have been freed", pf::for_each_pixel(pixels, Fill{1}));
}

void each_pixel_is_visited_once_at_any_size() {
  // The last two are taller than a grid of their blocks can be.
  const int sizes[][2] = {{1, 1},     {3, 2},        {31, 9},       {257, 3},
                          {641, 479}, {20000003, 1}, {1, 17000003}, {32, 530003}};
  for (const auto& size : sizes) {
    WordImage image(size[0], size[1], pf::rgba8);
    add_count(image.pixels());
    expect(words_of(image) == counting(static_cast<std::size_t>(size[0]) * size[1]),
           std::to_string(size[0]) + "x" + std::to_string(size[1]), __LINE__);
  }
}

void a_view_may_span_more_than_4_gib() {
  const std::ptrdiff_t stride = (std::ptrdiff_t{1} << 31) + 256;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  if (free_bytes < static_cast<std::size_t>(3 * stride)) throw Skip{"it needs 6 GiB on the GPU"};
  WordImage memory(1 << 15, (1 << 15) + 1, pf::rgba8);
  Word* const data = memory.pixels().data();
  add_count(WordView(pf::device_view(data, 2 * stride + 8, 2, 3, stride, pf::rgba8)));
  Words last(2);
  CUDA(cudaMemcpy(last.data(), data + 2 * stride / sizeof(Word), 8, cudaMemcpyDeviceToHost));
  EXPECT(last == Words{5, 6});
}

void a_region_and_a_bottom_up_view_touch_only_their_pixels() {
  WordImage image(3, 4, pf::rgba8);
  add_count(WordView(image.view().region(1, 1, 2, 2)));
  EXPECT(words_of(image) == Words{0, 0, 0, 0, 1, 2, 0, 3, 4, 0, 0, 0});

  image = WordImage(3, 2, pf::rgba8);
  pf::View flipped = image;
  flipped.planes[0].data = static_cast<char*>(flipped.planes[0].data) + image.stride_bytes();
  flipped.planes[0].row_stride_bytes = -image.stride_bytes();
  add_count(WordView(flipped));
  EXPECT(words_of(image) == Words{4, 5, 6, 1, 2, 3});
}

void copies_keep_each_sides_stride() {
  Words source = counting(40 * 3);
  const WordImage image(view_of(source, 40, 3).region(0, 0, 33, 3));
  EXPECT(image.stride_bytes() == 256);
  Words target(35 * 3);
  image.download(view_of(target, 35, 3).region(0, 0, 33, 3));
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 35; ++x) EXPECT(target[y * 35 + x] == (x < 33 ? source[y * 40 + x] : 0));
  }

  pf::View read_only = view_of(target, 33, 3);
  read_only.read_only = true;
  REFUSES("download: the destination is read-only", image.download(read_only));
  REFUSES("is 33x3, but the destination is 35x3", image.download(view_of(target, 35, 3)));
}

void copies_convert_the_format_and_the_layout() {
  const std::uint8_t red[] = {1, 2};
  const std::uint8_t green[] = {3, 4};
  const std::uint8_t blue[] = {5, 6};
  WordImage image(2, 1, pf::rgba8);
  image.upload(pf::planar_view({red, green, blue}, 2, 2, 1, 0, pf::rgb8));
  EXPECT(words_of(image) == Words{0xFF050301, 0xFF060402});

  Words swapped(2);
  image.download(view_of(swapped, 2, 1, pf::bgra8));
  EXPECT(swapped == Words{0xFF010305, 0xFF020406});
  THROWS(format_mismatch, "download: ", image.download(view_of(swapped, 2, 1, pf::gray8)));
}

struct Bgr {
  std::uint8_t blue, green, red;
};

void a_kernel_reads_one_image_and_a_pipeline_its_result() {
  const Bgr colours[] = {{1, 2, 10}, {3, 4, 20}, {5, 6, 30}, {7, 8, 40}};
  const pf::DeviceImage<Bgr> input(pf::host_view(colours, sizeof(colours), 2, 2, 0, pf::bgr8));
  pf::DeviceImage<float> output(2, 2, pf::gray32f);
  const pf::DeviceView<const Bgr> source = input.pixels();
  pf::for_each_pixel(output.pixels(), [=] __device__(float& pixel, int x, int y) {
    pixel = source.contains(x + 1, y) ? source(x + 1, y).red : 0.5F;
  });
  EXPECT(pf::sum().measure(output) == std::vector<double>{61});
  EXPECT(pf::sum().measure(source) == std::vector<double>{100, 20, 16});
  EXPECT(source.view().read_only && input.view().read_only && !output.view().read_only);
}

void moving_hands_the_pixels_over() {
  Words words = counting(6);
  WordImage first(view_of(words, 3, 2));
  WordImage second(std::move(first));
  EXPECT(first.width() == 0);
  REFUSES("the size is 0x0", static_cast<void>(first.pixels()));
  first = std::move(second);
  EXPECT(second.width() == 0 && words_of(first) == words);
}

void a_failed_call_is_reported_once() {
  THROWS(out_of_memory, "1048576x1048576 rgba8", WordImage(1 << 20, 1 << 20, pf::rgba8));
  pf::wait_for_kernels();

  WordImage image(2, 1, pf::rgba8);
  const WordView pixels = image.pixels();
  store<<<1, dim3(128, 128)>>>(pixels, 0, 0, 9);
  THROWS(device_failure, "an earlier launch", pf::wait_for_kernels());
  store<<<1, 1>>>(pixels, 1, 0, 7);
  pf::wait_for_kernels();
  EXPECT(words_of(image) == Words{0, 7});
}

void a_launch_can_be_captured_in_a_graph() {
  const Stream stream;
  WordImage image(2, 1, pf::rgba8);
  const WordView pixels = image.pixels();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  CUDA(cudaStreamBeginCapture(stream.handle, cudaStreamCaptureModeGlobal));
  add_count(pixels, stream.handle);
  CUDA(cudaStreamEndCapture(stream.handle, &graph));
  CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  for (int i = 0; i < 3; ++i) CUDA(cudaGraphLaunch(runnable, stream.handle));
  pf::wait_for_kernels(stream.handle);
  CUDA(cudaGraphExecDestroy(runnable));
  CUDA(cudaGraphDestroy(graph));
  EXPECT(words_of(image) == Words{3, 6});
}

#ifdef PIXFUSE_CHECK_BOUNDS

void a_stray_read_names_its_pixel() {
  WordImage image(640, 480, pf::rgba8);
  WordImage small(20, 10, pf::rgba8);
  const pf::DeviceView<const Word> source = small.pixels();
  const WordView pixels = image.pixels();
  const auto read = [=] __device__(Word & pixel, int x, int y) {
    if (x == 300 && y == 200) pixel = source(20, 3);
  };
  REFUSES("pixel (20, 3), which is outside its 20x10 image", pf::for_each_pixel(pixels, read));
}

void stray_writes_spare_the_image_and_the_context() {
  Words words = counting(6);
  WordImage image(view_of(words, 3, 2));
  const WordView pixels = image.pixels();
  const Stream stream;
  const int places[][2] = {{-1, 1}, {3, 0}, {0, -1}, {0, 2}, {INT32_MAX, INT32_MIN}};
  for (const auto& place : places) {
    const int x = place[0];
    const int y = place[1];
    const auto write = [=] __device__(Word&, int, int) { pixels(x, y) = 99; };
    const std::string text = "(" + std::to_string(x) + ", " + std::to_string(y) + ")";
    REFUSES(text, pf::for_each_pixel(pixels, write, stream.handle));
    store<<<1, 64>>>(pixels, x, y, 99);
    REFUSES(text, pf::wait_for_kernels());
  }
  CUDA(cudaDeviceSynchronize());
  EXPECT(words_of(image) == words);
  pf::for_each_pixel(pixels, Fill{7});
  EXPECT(words_of(image) == Words(6, 7));
}

#else

// Holds a stream until it is opened, or for ten seconds.
struct Gate {
  static void CUDART_CB hold(void* self) {
    Gate& gate = *static_cast<Gate*>(self);
    for (int i = 0; i < 10000 && !gate.is_open; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    gate.has_passed = true;
  }

  std::atomic<bool> is_open = false;
  std::atomic<bool> has_passed = false;
};

void work_on_a_stream_is_queued_in_order() {
  const Stream stream;
  WordImage image(3, 2, pf::rgba8);
  const WordView pixels = image.pixels();
  Word* words = nullptr;
  CUDA(cudaMallocHost(&words, 6 * sizeof(Word)));
  std::fill_n(words, 6, 10);
  const pf::View pinned = pf::pinned_view(words, 6 * sizeof(Word), 3, 2, 0, pf::rgba8);
  // The first use of a kernel loads it, which may wait for the GPU.
  image.upload(pinned);
  image.download(pinned);
  add_count(pixels);

  static Gate gate;
  CUDA(cudaLaunchHostFunc(stream.handle, Gate::hold, &gate));
  image.upload(pinned, stream.handle);
  add_count(pixels, stream.handle);
  image.download(pinned, stream.handle);
  EXPECT(!gate.has_passed && words[0] == 10);
  gate.is_open = true;
  pf::wait_for_kernels(stream.handle);
  EXPECT(Words(words, words + 6) == Words{11, 12, 13, 14, 15, 16});
  CUDA(cudaFreeHost(words));
}

#endif

int count_failures(bool has_gpu) {
  int failures = 0;
  RUN(views_that_a_kernel_cannot_use_are_refused);
  RUN(images_that_cannot_exist_are_refused);
  if (!has_gpu) return failures;
  RUN(memory_that_is_not_the_gpus_is_refused);
  RUN(each_pixel_is_visited_once_at_any_size);
  RUN(a_view_may_span_more_than_4_gib);
  RUN(a_region_and_a_bottom_up_view_touch_only_their_pixels);
  RUN(copies_keep_each_sides_stride);
  RUN(copies_convert_the_format_and_the_layout);
  RUN(a_kernel_reads_one_image_and_a_pipeline_its_result);
  RUN(moving_hands_the_pixels_over);
  RUN(a_failed_call_is_reported_once);
#ifdef PIXFUSE_CHECK_BOUNDS
  RUN(a_stray_read_names_its_pixel);
  RUN(stray_writes_spare_the_image_and_the_context);
#else
  RUN(work_on_a_stream_is_queued_in_order);
#endif
  RUN(a_launch_can_be_captured_in_a_graph);
  return failures;
}

}  // namespace BUILD

#ifndef PIXFUSE_CHECK_BOUNDS

namespace checked {
int count_failures(bool has_gpu);
}

int main() {
  int gpus = 0;
  const cudaError_t status = cudaGetDeviceCount(&gpus);
  const bool has_gpu = status == cudaSuccess && gpus > 0;
  int failures = unchecked::count_failures(has_gpu);
  failures += checked::count_failures(has_gpu);
  if (failures > 0) return 1;
  if (has_gpu) return 0;
  std::cout << "skipped: the rest needs a GPU (" << cudaGetErrorString(status) << ")\n";
  return 77;
}

#endif
