using System;
using System.Collections.Generic;
using System.Linq;
using Pixfuse.Interop;

namespace Pixfuse
{
    /// <summary>A picture that owns packed pixels, in host or GPU memory, and the metadata of the
    /// file that they came from. It converts implicitly to a PixelView.</summary>
    public sealed class PixelImage : IDisposable
    {
        internal unsafe PixelImage(int status, ImageHandle handle)
        {
            Native.Check(status);
            Handle = handle;
            View = new PixelView(*Native.pxf_image_view(handle), handle);
        }

        /// <summary>Makes an image filled with zeros, in host memory unless the device is a
        /// GPU.</summary>
        public static PixelImage Create(int width, int height, Format format, Device device = Device.Cpu) =>
            new PixelImage(Native.pxf_image_create(width, height, format, device, out var handle), handle);

        /// <summary>Makes an image that holds a copy of a view's pixels, in host memory unless the
        /// device is a GPU.</summary>
        public static PixelImage Copy(PixelView view, Device device = Device.Cpu)
        {
            using (var call = new Call())
            {
                int status = Native.pxf_image_copy(call.View(view, nameof(view)), device, out var handle);
                return new PixelImage(status, handle);
            }
        }

        /// <summary>Reads a picture, whose file format is found from its content.</summary>
        public static PixelImage Load(string path, LoadOptions options = null)
        {
            using (var call = new Call())
            {
                int status = Native.pxf_load(call.Text(path, nameof(path)), out var handle,
                                             options?.Pin(call) ?? IntPtr.Zero);
                return new PixelImage(status, handle);
            }
        }

        /// <summary>Works like Load, on a file's bytes in memory.</summary>
        public static PixelImage Decode(byte[] file, LoadOptions options = null)
        {
            using (var call = new Call())
            {
                int status = Native.pxf_decode(call.Pin(Call.Required(file, nameof(file))), (IntPtr)file.Length,
                                               out var handle, options?.Pin(call) ?? IntPtr.Zero);
                return new PixelImage(status, handle);
            }
        }

        /// <summary>Reads many files as one batch, which shares the options' threads, or a GPU's
        /// launches. If a file fails, the exception names it, and no image is made.</summary>
        public static PixelImage[] Load(IEnumerable<string> paths, LoadOptions options = null)
        {
            using (var call = new Call())
            {
                IntPtr[] names = Call.Required(paths, nameof(paths)).Select(path => call.Text(path, nameof(paths))).ToArray();
                var images = new IntPtr[names.Length];
                int status = Native.pxf_load_batch(names, (IntPtr)names.Length, images, options?.Pin(call) ?? IntPtr.Zero);
                return Adopt(status, images);
            }
        }

        /// <summary>Works like Load of many files, on their bytes in memory.</summary>
        public static PixelImage[] Decode(IEnumerable<byte[]> files, LoadOptions options = null)
        {
            byte[][] contents = Call.Required(files, nameof(files)).Select(file => Call.Required(file, nameof(files))).ToArray();
            using (var call = new Call())
            {
                var images = new IntPtr[contents.Length];
                int status = Native.pxf_decode_batch(
                    Array.ConvertAll(contents, call.Pin), Array.ConvertAll(contents, file => (IntPtr)file.Length),
                    (IntPtr)contents.Length, images, options?.Pin(call) ?? IntPtr.Zero);
                return Adopt(status, images);
            }
        }

        /// <summary>Encodes many images as one batch, as PixelView.Encode does many views.</summary>
        public static byte[][] Encode(IEnumerable<PixelImage> images, FileFormat format, SaveOptions options = null) =>
            PixelView.Encode(Call.Required(images, nameof(images)).Select(image => Call.Required(image, nameof(images)).View),
                             format, options);

        /// <summary>A view of the pixels. Holding it keeps them from being garbage-collected, but
        /// disposing of the image still frees them.</summary>
        public PixelView View { get; }

        internal ImageHandle Handle { get; }

        public static implicit operator PixelView(PixelImage image) => image?.View;

        public void Dispose() => Handle.Dispose();

        private static PixelImage[] Adopt(int status, IntPtr[] images)
        {
            Native.Check(status);
            return Array.ConvertAll(images, image => new PixelImage(status, new ImageHandle(image)));
        }
    }
}
