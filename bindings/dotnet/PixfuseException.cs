using System;

namespace Pixfuse
{
    /// <summary>The message names the argument, its value and what would be right.</summary>
    public sealed class PixfuseException : Exception
    {
        public PixfuseException(ErrorCode code, string message) : base(message) => Code = code;

        public ErrorCode Code { get; }
    }
}
