using System;
using Pixfuse.Interop;

namespace Pixfuse
{
    public static class Library
    {
        // The native library keeps a pointer to this delegate, so it must never be collected.
        private static readonly Native.LogCallback Callback = OnLog;
        private static Action<LogLevel, string> log;

        // The native library outlives the AppDomain, so the callback is removed when that is
        // unloaded.
        static Library() => AppDomain.CurrentDomain.DomainUnload += (sender, e) =>
        {
            if (log != null) Log = null;
        };

        public static string Version => Native.Text(Native.pxf_version());

        /// <summary>A handler for warnings about files, and for notes on GPUs and kernels. It runs
        /// on the thread that called pixfuse, and must not call pixfuse. Its exceptions are
        /// ignored.</summary>
        public static Action<LogLevel, string> Log
        {
            get => log;
            set
            {
                log = value;
                Native.Check(Native.pxf_set_log_callback(value == null ? null : Callback, IntPtr.Zero));
            }
        }

        /// <summary>Returns null if pipelines can run on the device, and otherwise a message that
        /// says what is missing.</summary>
        public static string WhyUnavailable(Device device) =>
            Native.pxf_check_device(device) == 0 ? null : Native.Text(Native.pxf_last_error());

        private static void OnLog(LogLevel level, IntPtr message, IntPtr context)
        {
            try
            {
                log?.Invoke(level, Native.Text(message));
            }
            catch (Exception)
            {
                // An exception can't pass through native code.
            }
        }
    }
}
