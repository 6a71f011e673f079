using System;
using System.Drawing;
using System.Drawing.Imaging;
using Pixfuse.Drawing;
using Pixfuse.Interop;

namespace Pixfuse
{
    /// <summary>Runs pipelines on System.Drawing bitmaps.</summary>
    public static class BitmapExtensions
    {
        /// <summary>Runs a pipeline in place. An indexed bitmap stays indexed, so it must be able to
        /// hold the result's colours.</summary>
        public static void Apply(this Bitmap bitmap, string pipeline, RunOptions options = null)
        {
            using (var parsed = new Pipeline(pipeline)) bitmap.Apply(parsed, options);
        }

        public static void Apply(this Bitmap bitmap, Pipeline pipeline, RunOptions options = null)
        {
            Call.Required(pipeline, nameof(pipeline));
            if (LockedBitmap.IsDeep(Call.Required(bitmap, nameof(bitmap)).PixelFormat))
            {
                throw new PixfuseException(ErrorCode.FormatMismatch,
                    $"the bitmap is {bitmap.PixelFormat}, and Apply would leave it 8 bits a channel; use Transform");
            }
            if (CanBeViewed(bitmap) && (!IndexedBitmap.IsGray(bitmap) || KeepsGray(pipeline, bitmap, options)))
            {
                using (var locked = new LockedBitmap(bitmap, ImageLockMode.ReadWrite))
                    pipeline.Run(locked.View, locked.View, options);
                return;
            }
            var indexed = new IndexedBitmap(bitmap);
            var colors = new int[bitmap.Width * bitmap.Height];
            pipeline.Run(indexed.Expand(), new PixelView(colors, bitmap.Width, bitmap.Height, Format.Bgra8), options);
            indexed.Store(colors);
        }

        /// <summary>Runs a pipeline that ends with a measuring step, and returns its numbers,
        /// channel by channel: gray, or red, green and blue; then alpha, if there is any.</summary>
        public static double[] Measure(this Bitmap bitmap, string pipeline, RunOptions options = null)
        {
            using (var parsed = new Pipeline(pipeline)) return bitmap.Measure(parsed, options);
        }

        public static double[] Measure(this Bitmap bitmap, Pipeline pipeline, RunOptions options = null)
        {
            Call.Required(pipeline, nameof(pipeline));
            return Reading(bitmap, view => pipeline.Measure(view, options));
        }

        /// <summary>Runs a pipeline into a new bitmap, which has 32 bits a pixel if the result has
        /// alpha, and otherwise 24.</summary>
        public static Bitmap Transform(this Bitmap bitmap, string pipeline, RunOptions options = null)
        {
            using (var parsed = new Pipeline(pipeline)) return bitmap.Transform(parsed, options);
        }

        public static Bitmap Transform(this Bitmap bitmap, Pipeline pipeline, RunOptions options = null)
        {
            Call.Required(pipeline, nameof(pipeline));
            Bitmap result = Reading(bitmap, view => RunToBitmap(pipeline, view, options));
            if (bitmap.HorizontalResolution > 0 && bitmap.VerticalResolution > 0)
                result.SetResolution(bitmap.HorizontalResolution, bitmap.VerticalResolution);
            return result;
        }

        /// <summary>Copies a view's pixels into a new bitmap, which has 32 bits a pixel if the view
        /// has alpha, and otherwise 24.</summary>
        public static Bitmap ToBitmap(this PixelView view)
        {
            using (var copy = new Pipeline("copy")) return RunToBitmap(copy, view, null);
        }

        private static bool CanBeViewed(Bitmap bitmap) =>
            !LockedBitmap.IsIndexed(Call.Required(bitmap, nameof(bitmap)).PixelFormat) || IndexedBitmap.IsGray(bitmap);

        private static bool KeepsGray(Pipeline pipeline, Bitmap bitmap, RunOptions options)
        {
            var gray = new PixelView(IntPtr.Zero, 0, bitmap.Width, bitmap.Height, 0, Format.Gray8);
            return ChannelsOf(pipeline.OutputShape(gray, options)) == Format.Gray8;
        }

        // The 8-bit format with the same channels.
        private static Format ChannelsOf(Shape shape) => shape.Format & (Format)0xfff;

        private static T Reading<T>(Bitmap bitmap, Func<PixelView, T> read)
        {
            if (!CanBeViewed(bitmap)) return read(new IndexedBitmap(bitmap).Expand());
            using (var locked = new LockedBitmap(bitmap, ImageLockMode.ReadOnly)) return read(locked.View);
        }

        private static Bitmap RunToBitmap(Pipeline pipeline, PixelView input, RunOptions options)
        {
            Shape shape = pipeline.OutputShape(input, options);
            if (shape.ValueCount > 0)
                throw new PixfuseException(ErrorCode.InvalidPipeline, "the pipeline yields numbers; call Measure");
            Format channels = ChannelsOf(shape);
            bool hasAlpha = channels == Format.Graya8 || (channels >= Format.Rgba8 && channels <= Format.Argb8);
            var result = new Bitmap(shape.Width, shape.Height,
                                    hasAlpha ? PixelFormat.Format32bppArgb : PixelFormat.Format24bppRgb);
            try
            {
                using (var locked = new LockedBitmap(result, ImageLockMode.WriteOnly))
                    pipeline.Run(input, locked.View, options);
                return result;
            }
            catch
            {
                result.Dispose();
                throw;
            }
        }
    }
}
