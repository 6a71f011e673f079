#include <array>
#include <climits>

#include "support/c_interface.hpp"

namespace test {
namespace {

constexpr pxf_status invalid = PXF_ERROR_INVALID_ARGUMENT;

class CMisuse : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(bytes, Bytes(bytes.size(), 7)) << "a refused call wrote pixels";
  }

  static testing::AssertionResult is_refused(const pxf_view& wrong,
                                             std::initializer_list<std::string_view> parts) {
    return fails(pxf_apply("invert", &wrong), invalid, parts);
  }

  testing::AssertionResult is_refused(const pxf_options& wrong,
                                      std::initializer_list<std::string_view> parts) {
    return fails(pxf_run(invert.get(), &view, &view, &wrong), invalid, parts);
  }

  template <class Record, class Field, class Value>
  static Record with(Record record, Field Record::*field, Value value) {
    record.*field = value;
    return record;
  }

  Bytes bytes = Bytes(640 * 480, 7);
  const pxf_view view = view_of(bytes, 4, 4, PXF_RGBA8);
  const pxf_options options = PXF_OPTIONS_INIT;
  CPipeline invert = parsed("invert");
  CPipeline mean = parsed("mean");
  CImage image;
};

TEST_F(CMisuse, EachNullPointerIsNamed) {
  const auto names = [](pxf_status status, const std::string& name) {
    return fails(status, invalid, {name + " is null"});
  };
  pxf_pipeline* pipeline = invert.get();
  pxf_shape shape{};
  pxf_view region{};
  double value = 0;
  void* file = nullptr;
  std::size_t size = 0;
  EXPECT_TRUE(names(pxf_apply(nullptr, &view), "text"));
  EXPECT_TRUE(names(pxf_apply("invert", nullptr), "image"));
  EXPECT_TRUE(names(pxf_pipeline_parse(nullptr, &pipeline), "text"));
  EXPECT_EQ(pipeline, nullptr);
  EXPECT_TRUE(names(pxf_pipeline_parse("gray", nullptr), "out"));
  EXPECT_TRUE(names(pxf_run(nullptr, &view, &view, nullptr), "pipeline"));
  EXPECT_TRUE(names(pxf_run(invert.get(), nullptr, &view, nullptr), "input"));
  EXPECT_TRUE(names(pxf_run(invert.get(), &view, nullptr, nullptr), "output"));
  EXPECT_TRUE(names(pxf_run_to_image(invert.get(), &view, nullptr, nullptr), "out"));
  EXPECT_TRUE(names(pxf_measure(nullptr, &view, &value, 1, &size, nullptr), "pipeline"));
  EXPECT_TRUE(names(pxf_measure(mean.get(), &view, nullptr, 4, &size, nullptr), "address"));
  EXPECT_TRUE(names(pxf_output_shape(invert.get(), nullptr, &shape, nullptr), "input"));
  EXPECT_TRUE(names(pxf_output_shape(invert.get(), &view, nullptr, nullptr), "out"));
  EXPECT_TRUE(names(pxf_prepare(nullptr, &view, nullptr, nullptr), "pipeline"));
  EXPECT_TRUE(names(pxf_region(nullptr, 0, 0, 1, 1, &region), "view"));
  EXPECT_TRUE(names(pxf_region(&view, 0, 0, 1, 1, nullptr), "out"));
  EXPECT_TRUE(names(pxf_image_create(1, 1, PXF_GRAY8, PXF_DEVICE_CPU, nullptr), "out"));
  EXPECT_TRUE(names(pxf_image_copy(nullptr, PXF_DEVICE_CPU, image.out()), "view"));
  EXPECT_TRUE(names(pxf_load(nullptr, image.out(), nullptr), "path"));
  EXPECT_TRUE(names(pxf_decode(nullptr, 1, image.out(), nullptr), "bytes"));
  EXPECT_TRUE(names(pxf_save(&view, nullptr, nullptr), "path"));
  EXPECT_TRUE(names(pxf_save(nullptr, "a.png", nullptr), "image"));
  EXPECT_TRUE(names(pxf_encode(&view, PXF_FILE_PNG, nullptr, &size, nullptr), "bytes"));
  EXPECT_TRUE(names(pxf_encode(&view, PXF_FILE_PNG, &file, nullptr, nullptr), "size"));
  EXPECT_TRUE(is_refused(pxf_host_view(nullptr, 1, 1, 1, 0, PXF_GRAY8), {"data is null"}));
  EXPECT_TRUE(is_refused(pxf_planar_view(nullptr, 3, 1, 1, 1, 0, PXF_RGB8, PXF_MEMORY_HOST),
                         {"plane 0: data is null"}));
  EXPECT_TRUE(is_refused(with(options, &pxf_options::number_count, 1), {"numbers is null"}));
  const pxf_named_input nameless{nullptr, &view};
  EXPECT_TRUE(
      is_refused(with(with(options, &pxf_options::input_count, 1), &pxf_options::inputs, &nameless),
                 {"name is null"}));

  pxf_pipeline_free(nullptr);
  pxf_image_free(nullptr);
  pxf_bytes_free(nullptr);
  EXPECT_EQ(pxf_image_view(nullptr), nullptr);
  EXPECT_STREQ(pxf_pipeline_text(nullptr), "");
}

TEST_F(CMisuse, SizesAndStridesAreChecked) {
  EXPECT_TRUE(
      is_refused(view_of(bytes, 640, 480, PXF_RGBA8), {"needs 1228800 bytes", "4 bytes a pixel"}));
  EXPECT_TRUE(is_refused(view_of(bytes, 10, 10, PXF_RGBA8, 10), {"stride is 10", "takes 40"}));
  EXPECT_TRUE(is_refused(view_of(bytes, 10, 10, PXF_RGBA8, PTRDIFF_MAX / 2), {"would not fit"}));
  EXPECT_TRUE(is_refused(view_of(bytes, INT_MAX, INT_MAX, PXF_RGBA8), {"each side"}));
  // This view's size in bytes wraps to 0 in 32 bits.
  EXPECT_TRUE(is_refused(view_of(bytes, 65536, 65536, PXF_RGBA8), {"65536x65536"}));
  EXPECT_TRUE(is_refused(pxf_host_view(bytes.data(), SIZE_MAX, 1 << 30, 1 << 30, 0, PXF_RGBA32F),
                         {"1073741824x"}));
  const pxf_view taller = view_of(bytes, 4, 5, PXF_RGBA8);
  EXPECT_TRUE(fails(pxf_run(invert.get(), &view, &taller, nullptr), invalid, {"4x5", "4x4"}));
  const pxf_view gray = view_of(bytes, 4, 4, PXF_GRAY8);
  EXPECT_TRUE(
      fails(pxf_run(invert.get(), &view, &gray, nullptr), PXF_ERROR_FORMAT_MISMATCH, {"gray"}));
  EXPECT_TRUE(fails(pxf_image_create(1 << 30, 1 << 30, PXF_RGBA32F, PXF_DEVICE_CPU, image.out()),
                    invalid, {"1073741824x"}));
}

TEST_F(CMisuse, PlanesPathsAndLoadingFormatsMustFit) {
  const std::array<void*, 3> planes{bytes.data(), &bytes[1], &bytes[2]};
  EXPECT_TRUE(is_refused(pxf_planar_view(planes.data(), 3, 1, 1, 1, 0, PXF_GRAY8, PXF_MEMORY_HOST),
                         {"planes", "gray8 has 1"}));
  EXPECT_TRUE(fails(pxf_load("", image.out(), nullptr), invalid, {"path is empty"}));
  pxf_load_options loading = PXF_LOAD_OPTIONS_INIT;
  loading.format = PXF_GRAY8;
  EXPECT_TRUE(fails(pxf_decode("P6 1 1 255 ABC", 14, image.out(), &loading),
                    PXF_ERROR_FORMAT_MISMATCH, {"it is rgb8", "load it as it is"}));
}

TEST_F(CMisuse, UnknownEnumValuesAreRefused) {
  for (const int wrong : {-1, 99, 999, 0x100a, 0x6001, 0x7003, 0x8001, INT_MAX, INT_MIN}) {
    const std::string is = " is " + std::to_string(wrong);
    EXPECT_TRUE(is_refused(with(view, &pxf_view::format, wrong), {"format" + is}));
    EXPECT_TRUE(is_refused(with(view, &pxf_view::layout, wrong), {"layout" + is}));
    EXPECT_TRUE(is_refused(with(view, &pxf_view::memory, wrong), {"memory" + is}));
    EXPECT_TRUE(is_refused(with(options, &pxf_options::device, wrong), {"device" + is}));
    EXPECT_TRUE(fails(pxf_check_device(wrong), invalid, {"device" + is}));
    std::array<double, 4> values{};
    EXPECT_TRUE(
        fails(pxf_measure_into(mean.get(), &view, values.data(), wrong, 4, nullptr, nullptr),
              invalid, {"memory" + is}));

    const pxf_load_options loading = PXF_LOAD_OPTIONS_INIT;
    for (const auto field :
         {&pxf_load_options::format, &pxf_load_options::alpha, &pxf_load_options::device}) {
      const pxf_load_options spoilt = with(loading, field, wrong);
      EXPECT_TRUE(fails(pxf_decode("P5 1 1 255 A", 12, image.out(), &spoilt), invalid, {is}));
    }
    const pxf_save_options saving = PXF_SAVE_OPTIONS_INIT;
    void* file = nullptr;
    std::size_t size = 0;
    EXPECT_TRUE(fails(pxf_encode(&view, wrong, &file, &size, nullptr), invalid, {"format" + is}));
    for (const auto field :
         {&pxf_save_options::format, &pxf_save_options::effort, &pxf_save_options::subsampling}) {
      const pxf_save_options spoilt = with(saving, field, wrong);
      EXPECT_TRUE(fails(pxf_encode(&view, PXF_FILE_JPEG, &file, &size, &spoilt), invalid, {is}));
    }
  }
  EXPECT_TRUE(is_refused(pxf_view{}, {"format is 0"}));
  EXPECT_TRUE(
      is_refused(with(view, &pxf_view::format, PXF_RGB8 | PXF_PREMULTIPLIED), {"no alpha"}));
}

TEST_F(CMisuse, OptionsOfALaterReleaseWorkUntilTheySetWhatIsNew) {
  EXPECT_TRUE(is_refused(pxf_options{}, {"struct_size is 0", "PXF_OPTIONS_INIT"}));
  struct Later {
    pxf_options known;
    std::size_t added;
  } later{with(options, &pxf_options::struct_size, sizeof(Later)), 0};
  EXPECT_TRUE(is_ok(pxf_run(parsed("copy").get(), &view, &view, &later.known)));
  later.added = 1;
  EXPECT_TRUE(is_refused(later.known, {"later release"}));
}

TEST_F(CMisuse, PicturesAndNumbersAreNotMixedUp) {
  constexpr pxf_status wrong = PXF_ERROR_INVALID_PIPELINE;
  double value = 0;
  EXPECT_TRUE(fails(pxf_apply("invert | mean", &view), wrong, {"yields numbers", "measure"}));
  EXPECT_TRUE(fails(pxf_measure(invert.get(), &view, &value, 1, nullptr, nullptr), wrong,
                    {"yields a picture"}));
  EXPECT_TRUE(fails(pxf_apply("invert | grey", &view), wrong, {"did you mean 'gray'"}));
}

TEST_F(CMisuse, ALongMessageIsCutBetweenCharacters) {
  std::string path;
  for (int i = 0; i < 3000; ++i) path += "é";
  EXPECT_EQ(pxf_load(path.c_str(), image.out(), nullptr), PXF_ERROR_FILE_ACCESS);
  EXPECT_EQ(pxf_last_error(), path.substr(0, 4094));
}

}  // namespace
}  // namespace test
