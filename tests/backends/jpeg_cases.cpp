#include "backends/jpeg_cases.hpp"

#include <cmath>
#include <cstdlib>

#include "codec/jpeg/jpeg.hpp"
#include "support/gpu.hpp"

namespace test {

pf::Image picture_of(Random& random, Content content, int width, int height, bool is_gray) {
  pf::Image picture = noise(random, width, height, is_gray ? pf::gray8 : pf::rgb8);
  const int channels = is_gray ? 1 : 3;
  const int level = between(random, 0, 255);
  const int grain = between(random, 1, 40);
  auto* sample = static_cast<std::uint8_t*>(picture.data());
  for (int y = 0; y < height && content != Content::noise; ++y) {
    for (int i = 0; i < width * channels; ++i, ++sample) {
      const int x = i / channels;
      const int c = i % channels;
      if (content == Content::flat) {
        *sample = level + 70 * c;
      } else if (content == Content::page) {
        // Lines of strokes on white, with a blank lower half.
        const bool is_ink = 2 * y < height && y % 24 < 12 && (x / 2 * 7 + y / 3 * x) % 11 < 3;
        *sample = is_ink ? 0 : 255;
      } else {
        // Ramps that wrap around give edges in each channel.
        *sample = std::min(255, ((level + x * (c + 1) + y * (3 - c)) / 2) % 256 + *sample % grain);
      }
    }
  }
  return picture;
}

std::string written_by_libjpeg(const pf::Image& picture, const JpegRecipe& recipe) {
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &bytes, &size);
  state.image_width = picture.width();
  state.image_height = picture.height();
  state.input_components = channel_count(picture.format());
  state.in_color_space = has_color(picture.format()) ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, recipe.quality, TRUE);
  for (int c = 0; c < state.num_components; ++c) {
    state.comp_info[c].h_samp_factor = recipe.sampling[c == 0 ? 0 : 2];
    state.comp_info[c].v_samp_factor = recipe.sampling[c == 0 ? 1 : 3];
  }
  state.restart_interval = recipe.restart_interval;
  state.optimize_coding = recipe.optimizes ? TRUE : FALSE;
  for (int i = 0; i < 2 && recipe.leaves_out_tables; ++i)
    state.dc_huff_tbl_ptrs[i]->sent_table = state.ac_huff_tbl_ptrs[i]->sent_table = TRUE;
  jpeg_start_compress(&state, FALSE);
  auto* row = static_cast<JSAMPROW>(const_cast<void*>(picture.data()));
  for (int y = 0; y < picture.height(); ++y, row += picture.stride_bytes())
    jpeg_write_scanlines(&state, &row, 1);
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

pf::Image any_picture(Random& random, int longest_side) {
  using enum Content;
  const auto side = [&] {
    return between(random, 1, between(random, 0, 3) == 0 ? 20 : longest_side);
  };
  const Content content = one_of(random, std::array{photograph, photograph, flat, page, noise});
  const int width = side();
  const int height = side();
  return picture_of(random, content, width, height, between(random, 0, 4) == 0);
}

JpegRecipe any_recipe(Random& random) {
  // The last three are FFmpeg's 4:2:2 and 4:4:4, and 4:1:0.
  constexpr std::array<std::array<int, 4>, 9> samplings{{{1, 1, 1, 1},
                                                         {2, 1, 1, 1},
                                                         {2, 2, 1, 1},
                                                         {2, 2, 1, 1},
                                                         {1, 2, 1, 1},
                                                         {4, 1, 1, 1},
                                                         {2, 2, 1, 2},
                                                         {1, 2, 1, 2},
                                                         {4, 2, 1, 1}}};
  const int tables = between(random, 0, 4);
  return {one_of(random, samplings), between(random, 0, 4) == 0 ? 100 : between(random, 1, 99),
          one_of(random, std::array{0, 0, 0, 1, 3, 20, 300}), tables < 2, tables == 2};
}

std::string damaged(Random& random, std::string file) {
  const auto scan = static_cast<int>(file.find("\xff\xda"));
  for (int changes = between(random, 1, 2); changes > 0 && file.size() > 3; --changes) {
    const int last = static_cast<int>(file.size()) - 1;
    const int at = between(random, between(random, 0, 5) == 0 ? 2 : std::min(scan, last), last);
    const int count = between(random, 1, 40);
    const auto any_byte = static_cast<char>(between(random, 0, 255));
    switch (between(random, 0, 7)) {
      case 0: file.resize(at); break;
      case 1: file.erase(at, count); break;
      case 2: file.insert(at, count, any_byte); break;
      case 3: file.replace(at, count, count, '\0'); break;
      case 4: file.insert(at, {'\xff', static_cast<char>(between(random, 0xcf, 0xda))}); break;
      case 5: file[at] = any_byte; break;
      default: file[at] = static_cast<char>(file[at] ^ 1 << count % 8);
    }
  }
  return file;
}

int GpuJpegTest::file_count() {
  if (std::getenv("PIXFUSE_TEST_ENDURANCE") != nullptr) return 1300;
  return gpu_is_fake() ? 60 : 200;
}

int GpuJpegTest::longest_side() {
  return gpu_is_fake() ? 130 : 600;
}

}  // namespace test
