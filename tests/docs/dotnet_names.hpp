#pragma once

// The names of .NET's that docs/cpp-cli.md uses, so that a compiler without C++/CLI can check the
// rest of its code.

// NOLINTBEGIN
namespace System {
struct String {
  String(const char*);
};
struct Exception {
  Exception(String*);
};
struct Math {
  static int Abs(int);
};
namespace Drawing {
namespace Imaging {
enum class ImageLockMode { ReadWrite };
enum class PixelFormat { Format32bppArgb };
struct BitmapData {
  int Width, Height, Stride;
  struct IntPtr {
    void* ToPointer();
  } Scan0;
};
}  // namespace Imaging
struct Point {
  static Point Empty;
};
struct Size {};
struct Rectangle {
  Rectangle(Point, Size);
};
struct Bitmap {
  Drawing::Size Size;
  Imaging::BitmapData* LockBits(Rectangle, Imaging::ImageLockMode, Imaging::PixelFormat);
  void UnlockBits(Imaging::BitmapData*);
};
}  // namespace Drawing
}  // namespace System
// NOLINTEND
