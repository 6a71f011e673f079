using System;
using System.Collections.ObjectModel;
using System.Linq;

namespace Pixfuse
{
    /// <summary>Rows of numbers, such as the step blobs gives.</summary>
    public sealed class Table
    {
        internal Table(ReadOnlyCollection<string> columns, double[] values)
        {
            Columns = columns;
            Values = values;
        }

        /// <summary>The names of the columns.</summary>
        public ReadOnlyCollection<string> Columns { get; }

        /// <summary>The numbers, row after row.</summary>
        public double[] Values { get; }

        public int RowCount => Values.Length / Columns.Count;

        public double this[int row, string column]
        {
            get
            {
                if (row < 0 || row >= RowCount) throw new ArgumentOutOfRangeException(nameof(row));
                int index = Columns.TakeWhile(name => name != column).Count();
                if (index == Columns.Count)
                {
                    throw new ArgumentException(
                        $"The table has no column '{column}'; it has {string.Join(", ", Columns)}.", nameof(column));
                }
                return Values[row * Columns.Count + index];
            }
        }
    }
}
