using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Pixfuse.Interop
{
    /// <summary>The arguments of one native call. Until it is disposed, the collector neither moves
    /// nor frees them, and nor does another thread's Dispose.</summary>
    internal sealed class Call : IDisposable
    {
        private readonly List<GCHandle> pins = new List<GCHandle>();
        private readonly List<SafeHandle> handles = new List<SafeHandle>();

        public static T Required<T>(T argument, string name) where T : class =>
            argument ?? throw new ArgumentNullException(name);

        /// <summary>The address of an array's first element, or of a copy of a struct.</summary>
        public IntPtr Pin(object value)
        {
            GCHandle pin = GCHandle.Alloc(value, GCHandleType.Pinned);
            pins.Add(pin);
            return pin.AddrOfPinnedObject();
        }

        public IntPtr Hold(SafeHandle handle)
        {
            bool isHeld = false;
            handle.DangerousAddRef(ref isHeld);
            handles.Add(handle);
            return handle.DangerousGetHandle();
        }

        public IntPtr Text(string text, string name)
        {
            if (Required(text, name).IndexOf('\0') >= 0)
                throw new ArgumentException("It must not hold a null character.", name);
            return Pin(Encoding.UTF8.GetBytes(text + "\0"));
        }

        public IntPtr View(PixelView view, string name) => Pin(Required(view, name).Resolve(this));

        public void Dispose()
        {
            foreach (GCHandle pin in pins) pin.Free();
            foreach (SafeHandle handle in handles) handle.DangerousRelease();
        }
    }
}
