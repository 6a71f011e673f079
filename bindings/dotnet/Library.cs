using System;
using Pixfuse.Interop;

namespace Pixfuse
{
    public static class Library
    {
        // The native library keeps its address, so it must never be collected.
        private static readonly Native.LogCallback Callback = OnLog;
        private static Action<LogLevel, string> log;

        // The native library outlives the domain, and must not call into it then.
        static Library() => AppDomain.CurrentDomain.DomainUnload += (sender, e) =>
        {
            if (log != null) Log = null;
        };

        public static string Version => Native.Text(Native.pxf_version());

        /// <summary>Receives warnings about files, and notes on GPUs and kernels, on the thread that
        /// called pixfuse. It must not call pixfuse. What it throws is ignored.</summary>
        public static Action<LogLevel, string> Log
        {
            get => log;
            set
            {
                log = value;
                Native.Check(Native.pxf_set_log_callback(value == null ? null : Callback, IntPtr.Zero));
            }
        }

        /// <summary>Null if pipelines can run there, or else what is missing.</summary>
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
