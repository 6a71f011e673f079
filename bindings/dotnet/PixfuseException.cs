using System;

namespace Pixfuse
{
    /// <summary>A failure reported by pixfuse. For a bad argument, the message gives its name, its
    /// value and what would be valid.</summary>
    public sealed class PixfuseException : Exception
    {
        public PixfuseException(ErrorCode code, string message) : base(message) => Code = code;

        public ErrorCode Code { get; }
    }
}
