using System.Collections.Generic;
using System.Drawing;
using System.Drawing.Imaging;
using System.Linq;

namespace Pixfuse.Drawing
{
    /// <summary>Expands an indexed bitmap to 0xAARRGGBB pixels, and stores such pixels back in
    /// it.</summary>
    internal sealed unsafe class IndexedBitmap
    {
        private readonly Bitmap bitmap;
        private readonly int bits;
        private readonly int[] palette;
        private readonly byte[] indices;

        public IndexedBitmap(Bitmap bitmap)
        {
            this.bitmap = bitmap;
            bits = Image.GetPixelFormatSize(bitmap.PixelFormat);
            // An index past the palette's end shows as black.
            palette = bitmap.Palette.Entries.Concat(Enumerable.Repeat(Color.Black, 256)).Take(1 << bits)
                .Select(color => color.ToArgb()).ToArray();
            indices = new byte[checked(bitmap.Width * bitmap.Height)];
            MoveIndices(ImageLockMode.ReadOnly);
        }

        /// <summary>Whether each index is its own gray level, as in a camera's picture.</summary>
        public static bool IsGray(Bitmap bitmap) =>
            bitmap.PixelFormat == PixelFormat.Format8bppIndexed &&
            bitmap.Palette.Entries.Select(color => color.ToArgb())
                .SequenceEqual(Enumerable.Range(0, 256).Select(level => 0xff << 24 | level * 0x010101));

        /// <summary>Returns a copy of the pixels as colours. It has alpha only if the palette
        /// does.</summary>
        public PixelView Expand()
        {
            var colors = new int[indices.Length];
            for (int i = 0; i < colors.Length; ++i) colors[i] = palette[indices[i]];
            bool isOpaque = palette.All(color => color >> 24 == -1);
            return new PixelView(colors, bitmap.Width, bitmap.Height, isOpaque ? Format.Bgrx8 : Format.Bgra8);
        }

        /// <summary>Stores the colours exactly, changing the palette as needed. Throws, and leaves
        /// the bitmap unchanged, if there are more than its palette can hold.</summary>
        public void Store(int[] colors)
        {
            if (Recolored(colors) is int[] recolored)
            {
                SetPalette(bitmap.Palette.Entries.Length > indices.Max() ? bitmap.Palette : FullPalette(), recolored);
                return;
            }
            var places = new Dictionary<int, byte>();
            var entries = (int[])palette.Clone();
            for (int i = 0; i < colors.Length; ++i)
            {
                if (!places.TryGetValue(colors[i], out indices[i]))
                {
                    if (places.Count == palette.Length) throw TooManyColors();
                    entries[places.Count] = colors[i];
                    indices[i] = (byte)places.Count;
                    places.Add(colors[i], indices[i]);
                }
            }
            MoveIndices(ImageLockMode.ReadWrite);
            SetPalette(FullPalette(), entries);
        }

        // Returns a palette that gives these colours without changing any index, or null if there
        // is none.
        private int[] Recolored(int[] colors)
        {
            var entries = (int[])palette.Clone();
            for (int i = 0; i < colors.Length; ++i) entries[indices[i]] = colors[i];
            for (int i = 0; i < colors.Length; ++i)
            {
                if (entries[indices[i]] != colors[i]) return null;
            }
            return entries;
        }

        private PixfuseException TooManyColors() => new PixfuseException(
            ErrorCode.FormatMismatch,
            $"the result has more than the {palette.Length} colours that a {bitmap.PixelFormat} bitmap " +
            "holds; call Transform, which returns a new bitmap");

        // ColorPalette has no public constructor, so a full-sized one is taken from a new bitmap.
        private ColorPalette FullPalette()
        {
            using (var other = new Bitmap(1, 1, bitmap.PixelFormat)) return other.Palette;
        }

        private void SetPalette(ColorPalette target, int[] entries)
        {
            for (int i = 0; i < target.Entries.Length && i < entries.Length; ++i)
                target.Entries[i] = Color.FromArgb(entries[i]);
            bitmap.Palette = target;
        }

        // Reads the bitmap's indices into `indices` if the mode is ReadOnly, and otherwise writes
        // them back. Where pixels share a byte, the first is in its high bits.
        private void MoveIndices(ImageLockMode mode)
        {
            int mask = (1 << bits) - 1;
            using (var locked = new LockedBitmap(bitmap, mode))
            {
                BitmapData data = locked.Data;
                for (int y = 0, i = 0; y < data.Height; ++y)
                {
                    byte* row = (byte*)data.Scan0 + (long)y * data.Stride;
                    for (long bit = 0, end = (long)data.Width * bits; bit < end; bit += bits, ++i)
                    {
                        byte* place = row + (bit >> 3);
                        int shift = 8 - bits - (int)(bit & 7);
                        if (mode == ImageLockMode.ReadOnly) indices[i] = (byte)(*place >> shift & mask);
                        else *place = (byte)(*place & ~(mask << shift) | indices[i] << shift);
                    }
                }
            }
        }
    }
}
