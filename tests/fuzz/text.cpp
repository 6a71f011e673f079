// Any text either is refused as a pipeline, or prints back as text that parses to the same.

#include <pixfuse/pixfuse.hpp>

#include "fuzz/target.hpp"

void try_input(const std::uint8_t* data, std::size_t size) {
  namespace pf = pixfuse;
  std::string text;
  try {
    const auto pipeline = pf::Pipeline::parse({reinterpret_cast<const char*>(data), size});
    text = pipeline.text();
    static_cast<void>(
        pipeline.explain(pf::rgba8, {.numbers = {{"n", 3}}, .inputs = {{"other", {}}}}));
  } catch (const pf::Error& error) {
    require(error.code() == pf::ErrorCode::invalid_pipeline, "a refusal blames the pipeline");
  }
  if (!text.empty()) require(pf::Pipeline::parse(text).text() == text, "a pipeline prints back");
}
