#include "backend/cpu/jit/vector_builder.hpp"

#include <cstring>
#include <utility>

namespace pixfuse::detail::cpu::jit {

Lanes VectorBuilder::append(VectorInstruction instruction) {
  instruction.offset_bytes += vector_ * made_.pixels * instruction.stride_bytes;
  const auto [place, is_new] = known_.try_emplace(instruction, static_cast<int>(made_.code.size()));
  if (is_new) made_.code.push_back(instruction);
  return {this, place->second};
}

Lanes VectorBuilder::constant(const VectorBytes& bytes) {
  const auto index = std::ranges::find(made_.constants, bytes) - made_.constants.begin();
  if (index == std::ssize(made_.constants)) made_.constants.push_back(bytes);
  return append({.op = VectorOp::constant, .immediate = static_cast<int>(index)});
}

Lanes VectorBuilder::vector_of(const Operand& operand) {
  if (operand.lanes.builder != nullptr) return operand.lanes;
  VectorBytes bytes;
  for (std::size_t i = 0; i < bytes.size(); i += sizeof operand.bits)
    std::memcpy(&bytes[i], &operand.bits, sizeof operand.bits);
  return constant(bytes);
}

VectorCode VectorBuilder::finish() {
  const std::vector<VectorInstruction> all = std::exchange(made_.code, {});
  std::vector<bool> is_needed(all.size());
  for (std::size_t i = all.size(); i-- > 0;) {
    if (all[i].is_store()) is_needed[i] = true;
    for (const int operand : all[i].operands) {
      if (operand >= 0 && is_needed[i]) is_needed[operand] = true;
    }
  }
  std::vector<int> renamed(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!is_needed[i]) continue;
    renamed[i] = static_cast<int>(made_.code.size());
    for (int& operand : made_.code.emplace_back(all[i]).operands) {
      if (operand >= 0) operand = renamed[operand];
    }
  }
  return std::move(made_);
}

Lanes apply(VectorOp op, std::initializer_list<Operand> operands, int immediate) {
  VectorBuilder& builder = *std::ranges::find_if(operands, [](const Operand& own) {
                              return own.lanes.builder != nullptr;
                            })->lanes.builder;
  VectorInstruction instruction{.op = op, .immediate = immediate};
  std::ranges::transform(operands, instruction.operands.begin(),
                         [&](const Operand& own) { return builder.vector_of(own).id; });
  return builder.append(instruction);
}

}  // namespace pixfuse::detail::cpu::jit
