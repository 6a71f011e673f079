using System;
using Microsoft.Win32.SafeHandles;

namespace Pixfuse.Interop
{
    internal sealed class PipelineHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public PipelineHandle() : base(true) { }

        protected override bool ReleaseHandle()
        {
            Native.pxf_pipeline_free(handle);
            return true;
        }
    }

    internal sealed class ImageHandle : SafeHandleZeroOrMinusOneIsInvalid
    {
        public ImageHandle() : base(true) { }

        public ImageHandle(IntPtr image) : base(true) => SetHandle(image);

        protected override bool ReleaseHandle()
        {
            Native.pxf_image_free(handle);
            return true;
        }
    }
}
