// The module's data sets, loader and batches.

#include <deque>

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "file_bytes.hpp"
#include "parts.hpp"

namespace python {
namespace {

using Path = std::filesystem::path;

// Text that may hold a file's name, which needn't be UTF-8.
nb::object name_text(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

// What a batch's records borrow from Python.
struct Borrowed {
  nb::object items;
  std::deque<FileBytes> files;

  // `file` is a buffer or a path.
  pf::EncodedPicture picture_of(nb::handle file) {
    if (is_files_bytes(file)) return {.bytes = files.emplace_back(file, std::nullopt).bytes()};
    return {nb::cast<Path>(file)};
  }
};

// Converts a list of `_records.Record`s.
pf::Records records_of(const nb::list& items) {
  // A loader's thread may be the last to let go of a batch.
  const std::shared_ptr<Borrowed> borrowed(new Borrowed{items, {}}, [](Borrowed* spent) {
    const nb::gil_scoped_acquire python_is_ours;
    delete spent;
  });
  pf::Records records{{}, borrowed};
  records.list.reserve(items.size());
  for (const nb::handle item : items) {
    pf::Record& record = records.list.emplace_back();
    if (const nb::object failure = item[5]; !failure.is_none()) {
      record.failure = nb::cast<nb::bytes>(failure).c_str();
      continue;
    }
    record.picture = borrowed->picture_of(item[0]);
    if (const nb::object mask = item[2]; !mask.is_none()) record.mask = borrowed->picture_of(mask);
    for (const nb::handle box : nb::object(item[3])) {
      const auto [left, top, right, bottom] = nb::cast<std::array<double, 4>>(box);
      record.boxes.push_back({left, top, right, bottom});
    }
    for (const nb::handle point : nb::object(item[4]))
      record.keypoints.push_back({nb::cast<double>(point[0]), nb::cast<double>(point[1])});
  }
  return records;
}

// The function isn't owned, so that Python's collector can see a cycle through it. Python keeps it.
pf::Dataset dataset_of(std::size_t size, nb::handle read) {
  return {
      size, [read](std::span<const std::size_t> indices) {
        const nb::gil_scoped_acquire python_is_ours;
        return records_of(nb::cast<nb::list>(read(std::vector(indices.begin(), indices.end()))));
      }};
}

// Returns the path, the offset, the size, the label and any failure of one item.
nb::tuple record_at(const pf::Dataset& dataset, std::size_t index) {
  if (index >= dataset.size) throw nb::index_error();
  const pf::Record record = dataset.read({&index, 1}).list.at(0);
  return nb::make_tuple(
      record.picture.path, record.picture.offset, record.picture.size_bytes, record.label,
      name_text(record.failure.empty() ? "" : record.name + ": " + record.failure));
}

// With `to_host`, a tensor on a GPU is copied.
nb::ndarray<nb::array_api> export_tensor(pf::Tensor tensor, bool to_host) {
  if (to_host && tensor.device != pf::cpu()) {
    const nb::gil_scoped_release others_may_run;
    const std::size_t each = tensor.picture_bytes();
    const auto copy = std::make_shared<pf::Image>(
        pf::device_view(tensor.data.get(), tensor.count * each,
                        static_cast<std::int32_t>(std::min<std::size_t>(each, INT32_MAX)),
                        static_cast<std::int32_t>(tensor.count), 0, pf::gray8));
    tensor.data = {copy, copy->data()};
    tensor.device = pf::cpu();
  }
  const Axes axes{true, tensor.shape.layout == pf::Layout::planar ? Axes::Channel::first
                        : channel_count(tensor.shape.format) > 1  ? Axes::Channel::last
                                                                  : Axes::Channel::none};
  const std::vector<std::size_t> shape = axes.shape(tensor.count, tensor.shape);
  return {tensor.data.get(),
          shape.size(),
          shape.data(),
          nb::cast(tensor),
          nullptr,
          dlpack_dtype(tensor.shape.format.sample),
          tensor.device == pf::cpu() ? nb::device::cpu::value : nb::device::cuda::value,
          tensor.device.index};
}

template <class Field>
auto column_of(Field pf::LoadedItem::*field) {
  return [field](const pf::LoadedBatch& batch) {
    nb::list values;
    for (const pf::LoadedItem& item : batch.items) values.append(item.*field);
    return values;
  };
}

// Returns each item's boxes, or its keypoints, as a flat list of numbers.
nb::list coordinates_of(const pf::LoadedBatch& batch, bool are_boxes) {
  nb::list lists;
  for (const pf::LoadedItem& item : batch.items) {
    std::vector<double> numbers;
    if (are_boxes) {
      for (const pf::Box& box : item.boxes)
        numbers.insert(numbers.end(), {box.left, box.top, box.right, box.bottom});
    } else {
      for (const pf::Point& point : item.keypoints)
        numbers.insert(numbers.end(), {point.x, point.y});
    }
    lists.append(numbers);
  }
  return lists;
}

void* stream_of(std::uintptr_t number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has a number.
  return reinterpret_cast<void*>(number);
}

// A loader's threads may be waiting for the GIL, so it is released before they are waited for.
struct GilFreeLoader {
  GilFreeLoader(const pf::Dataset& dataset, const pf::Pipeline& pipeline,
                const pf::LoaderOptions& options)
      : loader(dataset, pipeline, options) {}
  GilFreeLoader(const GilFreeLoader&) = delete;
  GilFreeLoader& operator=(const GilFreeLoader&) = delete;
  ~GilFreeLoader() { stop(); }

  void stop() {
    const nb::gil_scoped_release others_may_run;
    loader.stop();
  }

  std::optional<pf::LoadedBatch> next(std::uintptr_t stream) {
    while (true) {
      {
        const nb::gil_scoped_release others_may_run;
        if (loader.wait_for(std::chrono::milliseconds(50))) return loader.next(stream_of(stream));
      }
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  }

  pf::Loader loader;
};

void define_batches(nb::module_& module) {
  using pf::LoadedBatch;
  using pf::LoadedItem;
  nb::class_<pf::Tensor>(module, "Tensor").def("export", &export_tensor, nb::rv_policy::reference);
  const auto tensor_of = [](pf::Tensor LoadedBatch::*field) {
    return [field](const LoadedBatch& batch) {
      return (batch.*field).data ? std::optional(batch.*field) : std::nullopt;
    };
  };
  nb::class_<LoadedBatch>(module, "Batch")
      .def("pictures", tensor_of(&LoadedBatch::pictures))
      .def("masks", tensor_of(&LoadedBatch::masks))
      .def("valid", tensor_of(&LoadedBatch::valid))
      .def("indices", column_of(&LoadedItem::index))
      .def("places", column_of(&LoadedItem::place))
      .def("labels", column_of(&LoadedItem::label))
      .def("other_places", column_of(&LoadedItem::other_place))
      .def("other_labels", column_of(&LoadedItem::other_label))
      .def("other_shares", column_of(&LoadedItem::other_share))
      .def("kept", column_of(&LoadedItem::kept))
      .def("visible", column_of(&LoadedItem::visible))
      .def("matrices", column_of(&LoadedItem::matrix))
      .def("coordinates", &coordinates_of)
      .def("records", [](const LoadedBatch& batch) {
        return batch.owner ? static_cast<const Borrowed*>(batch.owner.get())->items : nb::none();
      });
}

void define_options(nb::module_& module) {
  using Options = pf::LoaderOptions;
  nb::class_<Options>(module, "LoaderOptions")
      .def(nb::new_(
          [](std::string_view device) { return Options{.device = pf::Device::parse(device)}; }))
      .def_rw("batch_size", &Options::batch_size)
      .def_rw("shuffle", &Options::shuffle)
      .def_rw("drop_last", &Options::drop_last)
      .def_rw("seed", &Options::seed)
      .def_rw("rank", &Options::rank)
      .def_rw("world_size", &Options::world_size)
      .def_rw("threads", &Options::threads)
      .def_rw("prefetch", &Options::prefetch)
      .def_rw("memory", &Options::memory_bytes)
      .def_rw("skip_bad", &Options::skip_bad)
      .def_rw("to_rgb", &Options::to_rgb)
      .def_rw("orient", &Options::orient)
      .def_rw("max_pixels", &Options::max_pixels)
      .def_rw("numbers", &Options::numbers)
      .def_rw("mixup", &Options::mixup)
      .def_rw("cutmix", &Options::cutmix)
      .def_rw("mask_fill", &Options::mask_fill)
      .def_rw("with_valid", &Options::with_valid)
      .def_rw("with_matrix", &Options::with_matrix);
}

}  // namespace

void define_loader(nb::module_& module) {
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  define_batches(module);
  define_options(module);
  nb::class_<pf::Dataset>(module, "Dataset")
      .def(nb::new_(&dataset_of))
      .def_ro("size", &pf::Dataset::size)
      .def("classes",
           [](const pf::Dataset& dataset) {
             nb::list names;
             for (const std::string& name : dataset.classes) names.append(name_text(name));
             return names;
           })
      .def("record", &record_at);
  module.def("image_folder", &pf::image_folder, without_gil);
  module.def(
      "tar_shards", [](const std::vector<Path>& shards) { return pf::tar_shards(shards); },
      without_gil);
  nb::class_<GilFreeLoader>(module, "Loader")
      .def(nb::init<const pf::Dataset&, const pf::Pipeline&, const pf::LoaderOptions&>())
      .def("size", [](const GilFreeLoader& own) { return own.loader.size(); })
      .def("length", [](const GilFreeLoader& own) { return own.loader.length(); })
      .def("position", [](const GilFreeLoader& own) { return own.loader.position(); })
      .def(
          "start",
          [](GilFreeLoader& own, std::uint64_t epoch, std::size_t position) {
            own.loader.start(epoch, position);
          },
          without_gil)
      .def("stop", &GilFreeLoader::stop)
      .def("next", &GilFreeLoader::next)
      .def("skipped", [](const GilFreeLoader& own) {
        nb::list items;
        for (const pf::SkippedItem& item : own.loader.skipped())
          items.append(nb::make_tuple(item.index, name_text(item.name), name_text(item.reason)));
        return items;
      });
  module.def("make_batch", [](const nb::list& items, const pf::Pipeline& pipeline,
                              const pf::LoaderOptions& options, std::uint64_t epoch,
                              std::size_t index, std::uintptr_t stream) {
    const pf::Records records = records_of(items);
    const nb::gil_scoped_release others_may_run;
    return pf::load_batch(records.list, pipeline, options, epoch, index, stream_of(stream));
  });
}

}  // namespace python
