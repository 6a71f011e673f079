// Turns a picture gray and blurs it: soften in.png out.png

#include <iostream>

#include <pixfuse/pixfuse.hpp>

namespace pf = pixfuse;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: soften INPUT OUTPUT\n";
    return 2;
  }
  try {
    const pf::Pipeline soften = pf::gray() | pf::box_blur(5);
    pf::save(soften(pf::load(argv[1])), argv[2]);
  } catch (const pf::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
