#include "cuda/kernel_spec.hpp"

#include <functional>

#include <fmt/core.h>

namespace pixfuse::detail::cuda {
namespace {

std::string format_type(Format format, bool planar) {
  return fmt::format("Format<{}, {}, {}>", to_string(format.sample), channel_count(format), planar);
}

std::string surface_type(const SurfaceSpec& surface, bool layered, bool is_other = false) {
  return fmt::format("Surface<{}, {}, {}, {}, {}>", format_type(surface.format, surface.planar),
                     surface.dense, surface.alignment, layered, is_other);
}

class ProgramWriter {
 public:
  explicit ProgramWriter(int numbers) : numbers_(numbers) {}

  std::string write(std::string_view name, const Program& program) {
    std::string body;
    for (std::size_t i = 0; i < program.code.size(); ++i) {
      body += fmt::format("      const auto v{} = {};\n", i, expression(program, program.code[i]));
    }
    for (std::size_t slot = 0; slot < program.outputs.size(); ++slot) {
      body += fmt::format("      out[{}] = v{};\n", slot, program.outputs[slot]);
    }
    return fmt::format(
        "  struct {} {{\n"
        "    static constexpr bool is_identity = {};\n"
        "    template <class In, class Out, class Second = int>\n"
        "    static PIXFUSE_INLINE void apply(const int* numbers, const In* in, u32 bytes,\n"
        "                                     Out* out, const Second* other = nullptr) {{\n"
        "{}    }}\n  }};\n",
        name, program.is_identity, body);
  }

 private:
  std::string expression(const Program& program, const Instruction& instruction) {
    const std::string type = to_string(instruction.type);
    const auto [a, b, c] = instruction.operands;
    const auto [wa, wb, wc] = instruction.weights;
    const bool is_argument = takes_run_time_number(instruction) && next_number_ < numbers_;
    std::string immediate =
        fmt::format("math::from_bits<{}>({})", type,
                    is_argument ? fmt::format("numbers[{}]", next_number_++)
                                : fmt::format("static_cast<int>({:#x}U)",
                                              static_cast<unsigned>(instruction.immediate)));
    switch (instruction.opcode) {
      case Opcode::input: return fmt::format("in[{}]", instruction.immediate);
      case Opcode::other: return fmt::format("other[{}]", instruction.immediate);
      case Opcode::constant: return immediate;
      case Opcode::mix:
        if (const auto w = weights_by_slot(program, instruction)) {
          return fmt::format("mix_bytes(bytes, {}, {}, {}, {})", (*w)[0], (*w)[1], (*w)[2],
                             (*w)[3]);
        }
        return fmt::format("math::mix<{}>(v{}, v{}, v{}, {}, {}, {})", type, a, b, c, wa, wb, wc);
      case Opcode::average: return fmt::format("math::average<{}>(v{}, v{}, v{})", type, a, b, c);
      case Opcode::subtract: return fmt::format("math::subtract<{}>(v{}, v{})", type, a, b);
      case Opcode::distance: return fmt::format("math::distance<{}>(v{}, v{})", type, a, b);
      case Opcode::above:
        return fmt::format("math::above<{}>(v{}, v{}, {})", type, a, b, immediate);
      case Opcode::convert:
        return fmt::format("math::convert<{}, {}>(v{})", type, to_string(program.code[a].type), a);
      case Opcode::premultiply: return fmt::format("math::premultiply<{}>(v{}, v{})", type, a, b);
      case Opcode::unpremultiply:
        return fmt::format("math::unpremultiply<{}>(v{}, v{})", type, a, b);
    }
    return "";
  }

  int numbers_;
  int next_number_ = 0;
};

}  // namespace

std::size_t KernelSpecHash::operator()(const KernelSpec& spec) const {
  std::size_t hash = std::hash<const Skeleton*>()(spec.skeleton);
  const auto add = [&](auto value) { hash = hash * 131 + static_cast<std::size_t>(value); };
  for (const SurfaceSpec& surface : {spec.source, spec.target}) {
    add(surface.format.channels);
    add(surface.format.sample);
    add(surface.alignment);
  }
  for (const auto& constant : spec.constants) add(constant.second);
  add(spec.load.code.size());
  add(spec.store.code.size());
  return hash;
}

std::string entry_symbol(std::string_view entry) {
  return fmt::format("pixfuse_{}", entry);
}

std::string generate_source(const KernelSpec& spec) {
  std::string source = fmt::format(
      "#include \"cuda/kernels/{}.cuh\"\n\n"
      "namespace pixfuse::kernels {{\n\n"
      "struct Spec {{\n"
      "  using Source = {};\n  using Work = {};\n  using Target = {};\n  using Sum = {};\n"
      "  static constexpr int threads = {};\n",
      spec.skeleton->name, surface_type(spec.source, spec.layered), format_type(spec.work, false),
      surface_type(spec.target, spec.layered), spec.sum_type, spec.threads);
  source += fmt::format("  using Other = {};\n  static constexpr bool has_other = {};\n",
                        surface_type(spec.other.value_or(spec.source), false, true),
                        spec.other.has_value());
  for (const auto& [name, value] : spec.constants) {
    source += fmt::format("  static constexpr int {} = {};\n", name, value);
  }
  ProgramWriter writer(spec.numbers);
  source += writer.write("Load", spec.load);
  source += writer.write("Store", spec.store);
  source += "};\n\n";
  for (const std::string_view entry : spec.skeleton->entries) {
    source += fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}, 1) {}(const Arguments args) {{\n"
        "  {}<Spec>(args);\n}}\n\n",
        spec.threads, entry_symbol(entry), entry);
  }
  return source + "}  // namespace pixfuse::kernels\n";
}

}  // namespace pixfuse::detail::cuda
