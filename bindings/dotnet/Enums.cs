namespace Pixfuse
{
    /// <summary>Channels in memory order, then the sample type: 8 and 16 are unsigned, 16S signed,
    /// 32F and 16F float, and 16BF bfloat16. X is ignored when read, and written as full scale.</summary>
    public enum Format
    {
        Gray8 = 0x0001, Graya8, Rgb8, Bgr8,
        Rgba8, Bgra8, Argb8, Rgbx8, Bgrx8,
        Gray16 = 0x1001, Graya16, Rgb16, Bgr16,
        Rgba16, Bgra16, Argb16, Rgbx16, Bgrx16,
        Gray16S = 0x2001, Graya16S, Rgb16S, Bgr16S,
        Rgba16S, Bgra16S, Argb16S, Rgbx16S, Bgrx16S,
        Gray32F = 0x3001, Graya32F, Rgb32F, Bgr32F,
        Rgba32F, Bgra32F, Argb32F, Rgbx32F, Bgrx32F,
        Gray16F = 0x4001, Graya16F, Rgb16F, Bgr16F,
        Rgba16F, Bgra16F, Argb16F, Rgbx16F, Bgrx16F,
        Gray16BF = 0x5001, Graya16BF, Rgb16BF, Bgr16BF,
        Rgba16BF, Bgra16BF, Argb16BF, Rgbx16BF, Bgrx16BF,
        /// <summary>Each pixel is an int, 0xAARRGGBB, as Color.ToArgb gives it.</summary>
        PackedArgb32 = Bgra8,
        /// <summary>Join it to a format with alpha, as in Bgra8 | Premultiplied.</summary>
        Premultiplied = 0x100000,
        /// <summary>Or join this: the two or four channels are then plain data, which steps treat alike.</summary>
        Data = 0x200000,
    }

    public enum MemoryKind { Host, Pinned, Cuda }

    public enum Device
    {
        /// <summary>The GPU that holds the views; for ordinary memory, the CPU, or a GPU in use if that is faster.</summary>
        Auto = 0,
        Cpu = 1,
        /// <summary>The first GPU. Add n for another.</summary>
        Cuda = 0x10000,
    }

    public enum FileFormat { Png = 1, Jpeg, Tga, Pnm, Pgm, Ppm, Pam, Pbm, Pfm, Bmp, Tiff, Webp, Npy }

    /// <summary>What the spare bits of a TGA's or a BMP's pixels are, and the last of an NPY array's
    /// two or four channels.</summary>
    public enum FileAlpha { Auto, Keep, Ignore, Data }

    /// <summary>For a JPEG's colour. With the first, a JPEG that is replaced keeps its own.</summary>
    public enum Subsampling { Yuv420, Yuv422, Yuv444 }

    public enum LogLevel { Warning = 1, Info }

    public enum ErrorCode
    {
        InvalidPipeline = 1,
        InvalidArgument,
        FormatMismatch,
        DeviceUnavailable,
        DeviceFailure,
        OutOfMemory,
        FileAccess,
        CorruptFile,
        UnsupportedFormat,
        LimitExceeded,
        Internal,
    }
}
