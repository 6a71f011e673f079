// Never run. It gives the host's compiler and linter each kernel to look at.

#include "fake_cuda/stand_in.hpp"

#include "cuda/kernels/box_float.cuh"
#include "cuda/kernels/box_lines.cuh"
#include "cuda/kernels/box_scan.cuh"
#include "cuda/kernels/box_small.cuh"
#include "cuda/kernels/box_tree.cuh"
#include "cuda/kernels/fetch.cuh"
#include "cuda/kernels/histogram.cuh"
#include "cuda/kernels/map.cuh"
#include "cuda/kernels/reduce.cuh"
#include "cuda/kernels/tabulate.cuh"

namespace pixfuse::kernels {

struct Identity {
  static constexpr bool is_identity = true;
  template <class Value>
  static void apply(const Arguments& /*args*/, int /*x*/, int /*y*/, const Value* in, u32 /*bytes*/,
                    Value* out, const Value* /*other*/ = nullptr) {
    out[0] = in[0];
    out[1] = in[1];
  }
};

template <class T, class SumType, int Alignment, int WeightSlot>
struct Example {
  using Work = Format<T, 2>;
  using Source = Surface<Work, true, Alignment, false>;
  using Target = Source;
  using Other = Source;
  static constexpr bool has_source = true;
  static constexpr bool has_other = false;
  static constexpr int rule = sizeof(T) == 1 ? 1 : 0;
  using Sum = SumType;
  using Load = Identity;
  using Store = Identity;
  static constexpr int threads = 240;
  static constexpr int length = 8;
  static constexpr int staging_bytes = 4096;
  static constexpr int rounds = 2;
  static constexpr int items = 4;
  static constexpr int radius = 2;
  static constexpr int span = 240;
  static constexpr int rows = 14;
  static constexpr int granule = 8;
  static constexpr int pad = 8;
  static constexpr int load_registers = 32;
  static constexpr int weight_slot = WeightSlot;
  static constexpr int divides_with_shift = 1;
  static constexpr int pairs_rows = sizeof(T) == 1 ? 1 : 0;
  static constexpr int phase = 2;
  static constexpr int has_constant_border = 1;
};

using Bytes = Example<u8, u32, 16, -1>;
using Shorts = Example<s16, u64, 1, 1>;
using Floats = Example<f32, f32, 4, 1>;

template <class Base, Statistic Which>
struct Measuring : Base {
  static constexpr int statistic = static_cast<int>(Which);
  static constexpr int fixed_copies_shift = Base::Work::sample_bytes == 1 ? 4 : -1;
};

template void reduce<Measuring<Bytes, Statistic::mean>>(const Arguments&);
template void reduce<Measuring<Shorts, Statistic::stddev>>(const Arguments&);
template void reduce<Measuring<Floats, Statistic::stddev>>(const Arguments&);
template void reduce<Measuring<Floats, Statistic::min>>(const Arguments&);
template void histogram<Measuring<Bytes, Statistic::histogram>>(const Arguments&);
template void histogram<Measuring<Floats, Statistic::histogram>>(const Arguments&);
template void map<Shorts>(const Arguments&);
template void tabulate<Bytes>(const Arguments&);
template void tabulate<Floats>(const Arguments&);
template void box_small<Bytes>(const Arguments&);
template void box_float<Floats>(const Arguments&);
template void box_lines_down<Floats>(const Arguments&);
template void box_lines_across<Floats>(const Arguments&);
template void box_scan<Bytes>(const Arguments&);
template void box_scan<Shorts>(const Arguments&);
template void box_scan_copy_edges<Shorts>(const Arguments&);
template void box_scan_sum_chunks<Shorts>(const Arguments&);
template void box_scan_add_chunks<Shorts>(const Arguments&);
template void box_tree_load_columns<Floats>(const Arguments&);
template void box_tree_grow<Floats>(const Arguments&);
template void box_tree_sum_columns<Floats>(const Arguments&);
template void box_tree_load_rows<Floats>(const Arguments&);
template void box_tree_sum_rows<Floats>(const Arguments&);

}  // namespace pixfuse::kernels
