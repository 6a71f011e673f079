using System.Runtime.InteropServices;

namespace Pixfuse
{
    /// <summary>Describes a run's result. For a picture, ValueCount is 0. For a measurement, it is
    /// the count of numbers, and the other properties are 0.</summary>
    [StructLayout(LayoutKind.Sequential, Size = 32)]
    public struct Shape
    {
        private readonly int width;
        private readonly int height;
        private readonly Format format;
        private readonly int layout;
        private readonly int valueCount;

        public int Width => width;
        public int Height => height;
        public Format Format => format;
        public bool IsPlanar => layout != 0;
        public int ValueCount => valueCount;
    }
}
