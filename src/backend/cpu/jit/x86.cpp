// Assembles vector code with Xbyak. When the registers run out, the vector whose next use is the
// farthest off waits in the frame.

#include "backend/cpu/jit/x86.hpp"

#if defined(PIXFUSE_HAS_XBYAK)

#include <utility>

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak_util.h>

#include "backend/cpu/jit/loop_body.hpp"
#include "base/fail.hpp"
#include "base/integers.hpp"

namespace pixfuse::detail::cpu::jit {
namespace {

using Xbyak::Address;
using Xbyak::Xmm;

// The code gets whole pages, so that nothing else shares their protection.
std::size_t room_for(const VectorCode& code, const LoopBody& body) {
  return round_up(2048 + 160 * body.turns.size() + most_vector_bytes * code.constants.size(),
                  std::size_t{4096});
}

class Assembler : public Xbyak::CodeGenerator {
 public:
  Assembler(const VectorCode& code, const LoopBody& body, int number_count)
      : CodeGenerator(room_for(code, body), Xbyak::DontSetProtectRWE),
        code_(code),
        body_(body),
        is_wide_(code.vector_bytes == 64),
        holders_(is_wide_ ? 32 : 16, nothing),
        places_(code.code.size() * body.copies),
        frame_bytes_(static_cast<int>(sizeof(Routine::FrameHead)) +
                     most_vector_bytes * number_count) {
    holders_[spare_number] = taken;
    enter();
    load_invariants();
    Xbyak::Label loop;
    align(16);
    L(loop);
    lea(thrice_, ptr[pixel_ + pixel_ * 2]);
    lea(twice_, ptr[pixel_ + pixel_]);
    for (turn_ = 0; turn_ < std::ssize(body.turns); ++turn_) emit_turn();
    add(pixel_, code.step() * body.copies);
    cmp(pixel_, qword[frame_]);
    jb(loop, T_NEAR);
    leave_routine();
    align(most_vector_bytes);
    L(constants_);
    for (const VectorBytes& bytes : code.constants) db(bytes.data(), bytes.size());
    ready();
    setProtectModeRE();
  }

  [[nodiscard]] std::size_t frame_bytes() const { return frame_bytes_; }

 private:
  static constexpr int nothing = -1;
  static constexpr int taken = -2;
  static constexpr int spare_number = 15;

  struct Place {
    int number = nothing;  // The register's.
    int offset = nothing;  // In the frame.
  };

#if defined(_WIN32)
  // Windows's callers expect these registers to keep their low 16 bytes.
  static constexpr int first_saved = 6;
  const Xbyak::Reg64 argument_ = rcx;
#else
  static constexpr int first_saved = 16;
  const Xbyak::Reg64 argument_ = rdi;
#endif

  void enter() {
    mov(frame_, argument_);
    for (const Xbyak::Reg64& base : bases_) push(base);
    xor_(pixel_, pixel_);
    saved_offset_ = std::exchange(frame_bytes_, frame_bytes_ + (first_saved < 16 ? 256 : 0));
    for (int i = first_saved; i < 16; ++i) vmovups(ptr[frame_ + saved_offset_ + 16 * i], Xmm(i));
  }

  void leave_routine() {
    vzeroupper();
    for (int i = first_saved; i < 16; ++i) vmovups(Xmm(i), ptr[frame_ + saved_offset_ + 16 * i]);
    for (std::size_t i = bases_.size(); i-- > 0;) pop(bases_[i]);
    ret();
  }

  void load_invariants() {
    mov(eax, 0xfff);
    if (is_wide_) kmovw(twelve_words_, eax);
    for (std::size_t i = 0; i < bases_.size(); ++i) mov(bases_[i], stream_pointer(i));
    for (const int instruction : body_.resident) {
      const int value = body_.value_of(instruction, 0);
      vmovups(take_register(value), memory_of(value));
      holders_[places_[value].number] = taken;
    }
  }

  [[nodiscard]] Xmm vector(int number) const {
    return {is_wide_ ? Xbyak::Operand::ZMM : Xbyak::Operand::YMM, number};
  }
  [[nodiscard]] Xmm spare() const {
    return vector(spare_number);
  }
  [[nodiscard]] const VectorInstruction& current() const {
    return code_.code[body_.turns[turn_].instruction];
  }
  [[nodiscard]] int operand(int k) const {
    return body_.value_of(current().operands[k], body_.turns[turn_].copy);
  }

  Address memory_of(int value) {
    const VectorInstruction& maker = code_.code[value / body_.copies];
    if (maker.op == VectorOp::constant)
      return ptr[rip + constants_ + most_vector_bytes * maker.immediate];
    if (maker.op == VectorOp::number)
      return ptr[frame_ + sizeof(Routine::FrameHead) +
                 std::size_t{most_vector_bytes} * maker.immediate];
    int& offset = places_[value].offset;
    if (offset == nothing) offset = std::exchange(frame_bytes_, frame_bytes_ + most_vector_bytes);
    return ptr[frame_ + offset];
  }

  // Finds a register for a value. Those that the present instruction reads are never the farthest
  // off. An invariant vector is the cheapest to give up, since it needs no store.
  Xmm take_register(int value) {
    const auto is_invariant = [&](int held) {
      return code_.code[held / body_.copies].is_invariant();
    };
    const auto distance = [&](int held) -> std::int64_t {
      if (held < 0) return held == nothing ? INT64_MAX : -1;
      const int use = body_.next_use(held, turn_ - 1);
      return use + (use > turn_ && is_invariant(held) ? std::int64_t{LoopBody::never} : 0);
    };
    const auto number =
        static_cast<int>(std::ranges::max_element(holders_, {}, distance) - holders_.begin());
    if (const int held = holders_[number]; held != nothing) {
      if (!is_invariant(held) && places_[held].offset == nothing)
        vmovups(memory_of(held), vector(number));
      places_[held].number = nothing;
    }
    holders_[number] = value;
    places_[value].number = number;
    return vector(number);
  }

  Xmm in_register(int k) {
    const int value = operand(k);
    if (places_[value].number != nothing) return vector(places_[value].number);
    const Xmm loaded = take_register(value);
    vmovups(loaded, memory_of(value));
    return loaded;
  }

  // Calls use(x) with operand `k`, wherever it lies.
  template <class Use>
  void with_operand(int k, const Use& use) {
    const int number = places_[operand(k)].number;
    number != nothing ? use(vector(number)) : use(memory_of(operand(k)));
  }

  // This comes after any `in_register` for the same instruction.
  Xmm result() {
    return take_register(body_.value_of(body_.turns[turn_].instruction, body_.turns[turn_].copy));
  }

  // Whether no later instruction reads operand `k`, and it has a register that a result may take.
  [[nodiscard]] bool is_spent(int k) const {
    const int number = places_[operand(k)].number;
    return number != nothing && holders_[number] != taken &&
           body_.next_use(operand(k), turn_) == LoopBody::never;
  }

  // Returns a register for the result that starts with the value of operand `k`.
  Xmm result_from(int k) {
    if (!is_spent(k) || std::ranges::count(current().operands, current().operands[k]) > 1) {
      const Xmm to = result();
      with_operand(k, [&](const auto& first) { vmovups(to, first); });
      return to;
    }
    const int number = std::exchange(places_[operand(k)].number, nothing);
    holders_[number] = body_.value_of(body_.turns[turn_].instruction, body_.turns[turn_].copy);
    places_[holders_[number]].number = number;
    return vector(number);
  }

  [[nodiscard]] Address stream_pointer(std::size_t stream) const {
    return qword[frame_ + offsetof(Routine::FrameHead, streams) + sizeof(void*) * stream];
  }

  // The register that points to the present instruction's stream, once `point_at_stream` has run.
  [[nodiscard]] const Xbyak::Reg64& base() const {
    return current().stream < std::ssize(bases_) ? bases_[current().stream] : rax;
  }

  void point_at_stream() {
    if (base() == rax) mov(rax, stream_pointer(current().stream));
  }

  // A place in the present stream, counted from the present vector's first pixel.
  Address in_stream(int offset) {
    const int stride = current().stride_bytes;
    const Xbyak::RegExp index = stride % 3 == 0 ? thrice_ * (stride / 3)
                                : stride == 16  ? twice_ * 8
                                                : pixel_ * stride;
    return ptr[base() + index +
               (body_.turns[turn_].copy * code_.step() * stride + current().offset_bytes + offset)];
  }

  void emit_turn() {
    const VectorOp op = current().op;
    if (op <= VectorOp::store_chunks) {
      point_at_stream();
      current().is_store() ? emit_store() : emit_load();
    } else if (op == VectorOp::choose) {
      emit_choice();
    } else if (op == VectorOp::times_plus) {
      emit_times_plus();
    } else if (op == VectorOp::packed_choose) {
      emit_packed_choice();
    } else if (op == VectorOp::permute_two) {
      emit_permutation();
    } else if (op == VectorOp::choose_bytes) {
      vpmovb2m(k1, in_register(0));
      const Xmm no = in_register(2);
      const Xmm to = result();
      with_operand(1, [&](const auto& yes) { vpblendmb(to | k1, no, yes); });
    } else if (current().operands[1] < 0) {
      const Xmm a = in_register(0);
      emit_unary(result(), a);
    } else {
      const bool swaps = is_commutative(op) && places_[operand(0)].number == nothing;
      const Xmm a = in_register(swaps ? 1 : 0);
      const Xmm to = result();
      with_operand(swaps ? 0 : 1, [&](const auto& b) { emit_binary(to, a, b); });
    }
    for (int k = 0; k < 4 && current().operands[k] >= 0; ++k) {
      if (is_spent(k)) holders_[std::exchange(places_[operand(k)].number, nothing)] = nothing;
    }
  }

  // At a stream's first load in the loop, prefetches what a later turn will load. The processor's
  // own prefetching falls behind a loop that does much between its loads, and doesn't follow masked
  // ones.
  void prefetch_once() {
    constexpr int distance_bytes = 2048;
    const bool is_packed = 4 * code_.pixels != code_.vector_bytes;
    if (is_packed || std::exchange(is_prefetched_[current().stream], true)) return;
    for (int offset = 0; offset < body_.copies * code_.step() * current().stride_bytes;
         offset += 64)
      prefetcht0(in_stream(distance_bytes + offset));
  }

  static bool is_commutative(VectorOp op) {
    return op == VectorOp::plus || op == VectorOp::times || op == VectorOp::add ||
           op == VectorOp::multiply;
  }

  void emit_load() {
    const int stride = current().stride_bytes;
    if (current().op == VectorOp::gather) return emit_gather();
    prefetch_once();
    const Xmm to = result();
    if (current().op == VectorOp::load) return vmovups(to, in_stream(0));
    if (current().op == VectorOp::load_triples)
      return vmovups(to | twelve_words_ | T_z, in_stream(0));
    if (current().op == VectorOp::load_widened)
      return stride == 1 ? vpmovzxbd(to, in_stream(0)) : vpmovzxwd(to, in_stream(0));
    for (int group = 0; group < code_.pixels / 4; ++group) {
      const Address chunk =
          in_stream(chunk_start(code_.pixels, stride, group, current().immediate));
      const Xbyak::Ymm whole(to.getIdx(), to.getKind(), to.getBit());
      if (group == 0) {
        vmovups(Xmm(to.getIdx()), chunk);
      } else {
        is_wide_ ? vinserti32x4(whole, whole, chunk, group)
                 : vinserti128(whole, whole, chunk, group);
      }
    }
  }

  void emit_gather() {
    const Xmm offsets = in_register(0);
    const Xmm to = result();
    vxorps(to, to, to);
    if (is_wide_) {
      kxnorw(k1, k0, k0);
      vpgatherdd(to | k1, ptr[base() + offsets]);
    } else {
      vpcmpeqd(spare(), spare(), spare());
      vpgatherdd(to, ptr[base() + offsets], spare());
    }
  }

  // Stores the first 8 or 16 bytes of one 16-byte group of a vector.
  void store_group(const Xmm& from, int group, int size, int offset) {
    const Xbyak::Ymm whole(from.getIdx(), from.getKind(), from.getBit());
    const auto extract = [&](const Xbyak::Operand& to) {
      is_wide_ ? vextracti32x4(to, whole, group) : vextracti128(to, whole, group);
    };
    if (size >= 16)
      return group == 0 ? vmovups(in_stream(offset), Xmm(from.getIdx()))
                        : extract(in_stream(offset));
    if (group > 0) extract(Xmm(spare_number));
    vmovq(in_stream(offset), Xmm(group == 0 ? from.getIdx() : spare_number));
  }

  void emit_store() {
    const Xmm from = in_register(0);
    const int size = current().immediate;
    if (current().op == VectorOp::store_chunks) {
      const int group_bytes = 4 * current().stride_bytes;
      const int chunk_offset = 16 * current().immediate;
      for (int group = 0; group < code_.pixels / 4; ++group)
        store_group(from, group, group_bytes - chunk_offset, group * group_bytes + chunk_offset);
      return;
    }
    if (size == code_.vector_bytes) return vmovups(in_stream(0), from);
    if (size == 48) return vmovups(in_stream(0) | twelve_words_, from);
    if (size >= 32) vmovups(in_stream(0), Xbyak::Ymm(from.getIdx()));
    for (int done = size / 32 * 32; done < size; done += 16)
      store_group(from, done / 16, size - done, done);
  }

  void emit_choice() {
    const Xmm a = in_register(0);
    const Xmm no = in_register(3);
    const Xmm to = result();
    const auto how = static_cast<std::uint8_t>(current().immediate);
    with_operand(
        1, [&](const auto& b) { is_wide_ ? vcmpps(k1, a, b, how) : vcmpps(spare(), a, b, how); });
    with_operand(2, [&](const auto& yes) {
      is_wide_ ? vblendmps(to | k1, no, yes) : vblendvps(to, no, yes, spare());
    });
  }

  void emit_times_plus() {
    if (is_spent(2) || (!is_spent(0) && !is_spent(1))) {
      const Xmm a = in_register(0);
      const Xmm sum = result_from(2);
      return with_operand(1, [&](const auto& b) { vfmadd231ps(sum, a, b); });
    }
    const int spent = is_spent(0) ? 0 : 1;
    const Xmm factor = in_register(1 - spent);
    const Xmm to = result_from(spent);
    with_operand(2, [&](const auto& c) { vfmadd213ps(to, factor, c); });
  }

  void emit_permutation() {
    const int size = current().immediate;
    if (is_spent(1)) {
      const Xmm places = in_register(0);
      const Xmm to = result_from(1);
      return with_operand(2, [&](const auto& high) {
        if (size == 1) return vpermt2b(to, places, high);
        size == 2 ? vpermt2w(to, places, high) : vpermt2d(to, places, high);
      });
    }
    const Xmm low = in_register(1);
    const Xmm to = result_from(0);
    with_operand(2, [&](const auto& high) {
      if (size == 1) return vpermi2b(to, low, high);
      size == 2 ? vpermi2w(to, low, high) : vpermi2d(to, low, high);
    });
  }

  void emit_unary(const Xmm& to, const Xmm& a) {
    constexpr std::uint8_t to_nearest = 0;
    constexpr std::uint8_t downwards = 9;
    const auto bits = static_cast<std::uint8_t>(current().immediate);
    const Xmm halves(is_wide_ ? Xbyak::Operand::YMM : Xbyak::Operand::XMM, to.getIdx());
    switch (current().op) {
      case VectorOp::square_root: return vsqrtps(to, a);
      case VectorOp::round_down:
        return is_wide_ ? vrndscaleps(to, a, downwards) : vroundps(to, a, downwards);
      case VectorOp::to_float: return vcvtdq2ps(to, a);
      case VectorOp::truncate: return vcvttps2dq(to, a);
      case VectorOp::to_half: vcvtps2ph(halves, a, to_nearest); return vpmovzxwd(to, halves);
      case VectorOp::shift_left: return vpslld(to, a, bits);
      case VectorOp::shift_right: return vpsrld(to, a, bits);
      default: return vpsrad(to, a, bits);
    }
  }

  void emit_binary(const Xmm& to, const Xmm& a, const Xbyak::Operand& b) {
    const auto whole = [](const Xmm& own) {
      return Xbyak::Ymm(own.getIdx(), own.getKind(), own.getBit());
    };
    const bool on_bytes = current().immediate == static_cast<int>(Sample::u8);
    switch (current().op) {
      case VectorOp::plus: return vaddps(to, a, b);
      case VectorOp::minus: return vsubps(to, a, b);
      case VectorOp::times: return vmulps(to, a, b);
      case VectorOp::quotient: return vdivps(to, a, b);
      case VectorOp::least: return vminps(to, a, b);
      case VectorOp::greatest: return vmaxps(to, a, b);
      case VectorOp::add: return vpaddd(to, a, b);
      case VectorOp::subtract: return vpsubd(to, a, b);
      case VectorOp::multiply: return vpmulld(to, a, b);
      case VectorOp::minimum: return vpminsd(to, a, b);
      case VectorOp::maximum: return vpmaxsd(to, a, b);
      case VectorOp::shift_right_each: return vpsrlvd(to, a, b);
      case VectorOp::bits_and: return vandps(to, a, b);
      case VectorOp::bits_or: return vorps(to, a, b);
      case VectorOp::bits_xor: return vxorps(to, a, b);
      case VectorOp::blend:
        return vblendps(to, a, b, static_cast<std::uint8_t>(current().immediate));
      case VectorOp::shuffle: return vpshufb(to, a, b);
      case VectorOp::permute: return vpermd(whole(to), whole(a), b);
      case VectorOp::narrow:
        if (on_bytes) return vpackuswb(to, a, b);
        return current().immediate == static_cast<int>(Sample::u16) ? vpackusdw(to, a, b)
                                                                    : vpackssdw(to, a, b);
      case VectorOp::packed_add: return on_bytes ? vpaddusb(to, a, b) : vpaddusw(to, a, b);
      default: return on_bytes ? vpsubusb(to, a, b) : vpsubusw(to, a, b);
    }
  }

  void emit_packed_choice() {
    constexpr std::uint8_t not_less = 5;
    const bool on_bytes = current().immediate == static_cast<int>(Sample::u8);
    const Xmm a = in_register(0);
    const Xmm to = result();
    if (is_wide_) {
      with_operand(1, [&](const auto& b) {
        on_bytes ? vpcmpub(k1, a, b, not_less) : vpcmpuw(k1, a, b, not_less);
      });
      return with_operand(2, [&](const auto& c) {
        on_bytes ? vmovdqu8(to | k1 | T_z, c) : vmovdqu16(to | k1 | T_z, c);
      });
    }
    with_operand(1, [&](const auto& b) { on_bytes ? vpmaxub(to, a, b) : vpmaxuw(to, a, b); });
    on_bytes ? vpcmpeqb(to, to, a) : vpcmpeqw(to, to, a);
    with_operand(2, [&](const auto& c) { vpand(to, to, c); });
  }

  const VectorCode& code_;  // These two are used only by the constructor.
  const LoopBody& body_;
  bool is_wide_;
  const Xbyak::Reg64 frame_ = r8;
  const Xbyak::Reg64 pixel_ = r9;  // The turn's first pixel, and then two multiples of it.
  const Xbyak::Reg64 twice_ = r10;
  const Xbyak::Reg64 thrice_ = r11;
  const std::array<Xbyak::Reg64, 5> bases_{rcx, rdx, rbx, rsi, rdi};  // Of the first streams.
  const Xbyak::Opmask twelve_words_ = k2;
  Xbyak::Label constants_;
  std::vector<int> holders_;  // The value in each register.
  std::vector<Place> places_;
  std::array<bool, Routine::most_streams> is_prefetched_{};
  int frame_bytes_;
  int saved_offset_ = 0;
  int turn_ = 0;
};

}  // namespace

bool has_byte_permutes() {
  static const bool has_vbmi = [] {
    std::array<std::uint32_t, 4> registers{};
    Xbyak::util::Cpu::getCpuidEx(7, 0, registers.data());
    return (registers[2] & 2) != 0;
  }();
  return has_vbmi;
}

std::shared_ptr<const Routine> assemble(const VectorCode& code, int number_count) {
  const LoopBody body(code, code.vector_bytes == 64 ? 31 : 15);
  try {
    const auto assembler = std::make_shared<Assembler>(code, body, number_count);
    return std::make_shared<const Routine>(Routine{
        assembler->getCode<void (*)(Routine::FrameHead*)>(),
        static_cast<std::size_t>(code.step()) * body.copies, assembler->frame_bytes(), assembler});
  } catch (const Xbyak::Error& error) {
    if (error == Xbyak::ERR_CANT_PROTECT) return nullptr;
    if (error == Xbyak::ERR_CANT_ALLOC) throw std::bad_alloc();
    fail(ErrorCode::internal, "a pixel program can't be assembled: {}", error.what());
  }
}

}  // namespace pixfuse::detail::cpu::jit

#else

namespace pixfuse::detail::cpu::jit {

bool has_byte_permutes() {
  return false;
}

std::shared_ptr<const Routine> assemble(const VectorCode& /*code*/, int /*number_count*/) {
  return nullptr;
}

}  // namespace pixfuse::detail::cpu::jit

#endif
