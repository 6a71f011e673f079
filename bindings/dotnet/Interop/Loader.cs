using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Pixfuse.Interop
{
    /// <summary>Loads the 32-bit or 64-bit pixfuse.dll, whichever suits the process. The .NET
    /// Framework doesn't choose between a package's two, but once one is loaded, DllImport finds it
    /// by name.</summary>
    internal static class Loader
    {
        public static void LoadForThisProcess()
        {
            if (Environment.OSVersion.Platform != PlatformID.Win32NT) return;
            string below = $@"runtimes\win-{(IntPtr.Size == 8 ? "x64" : "x86")}\native\pixfuse.dll";
            string assembly = typeof(Loader).Assembly.Location;
            string[] folders =
            {
                string.IsNullOrEmpty(assembly) ? null : Path.GetDirectoryName(assembly),
                AppDomain.CurrentDomain.RelativeSearchPath,
                AppDomain.CurrentDomain.BaseDirectory,
            };
            foreach (string folder in folders)
            {
                if (string.IsNullOrEmpty(folder) || !Path.IsPathRooted(folder)) continue;
                if (LoadLibraryW(Path.Combine(folder, below)) != IntPtr.Zero) return;
            }
        }

        [DllImport("kernel32", CharSet = CharSet.Unicode, ExactSpelling = true)]
        private static extern IntPtr LoadLibraryW(string path);
    }
}
