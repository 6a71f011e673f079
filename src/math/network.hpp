// Sorting networks, compiled into both the CPU back end and the CUDA kernels. This file has no
// include guard and no namespace, because the CPU back end includes it inside each SIMD target's
// namespace. math/sample.hpp must be included first.

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.

/// Sorts values that `Order::low` and `Order::high` compare. The compiler drops the
/// comparisons whose results nothing reads.
template <class Order, class Value>
struct Network {
  /// Batcher's odd-even merge, of two sorted lists whose values lie `Step` apart.
  template <int A, int B, int Step = 1>
  static PIXFUSE_INLINE void merge(const Value* a, const Value* b, Value* out) {
    if constexpr (A == 0 || B == 0) {
      PIXFUSE_ALWAYS_UNROLL
      for (int i = 0; i < A + B; ++i) out[i] = (A == 0 ? b : a)[i * Step];
    } else if constexpr (A == 1 && B == 1) {
      out[0] = Order::low(*a, *b);
      out[1] = Order::high(*a, *b);
    } else {
      constexpr int odds = A / 2 + B / 2;
      constexpr int evens = A + B - odds;
      Value even[evens];
      Value odd[odds];
      merge<A - A / 2, B - B / 2, 2 * Step>(a, b, even);
      merge<A / 2, B / 2, 2 * Step>(A > 1 ? a + Step : a, B > 1 ? b + Step : b, odd);
      out[0] = even[0];
      PIXFUSE_ALWAYS_UNROLL
      for (int i = 0; i < (A + B - 1) / 2; ++i) merge<1, 1>(odd + i, even + i + 1, out + 2 * i + 1);
      if constexpr ((A + B) % 2 == 0)
        out[A + B - 1] = evens > odds ? even[evens - 1] : odd[odds - 1];
    }
  }

  /// Sorts get(first) to get(first + Count - 1).
  template <int Count, class Get>
  static PIXFUSE_INLINE void sort(const Get& get, int first, Value* out) {
    if constexpr (Count == 1) {
      *out = get(first);
    } else {
      Value a[Count / 2];
      Value b[Count - Count / 2];
      sort<Count / 2>(get, first, a);
      sort<Count - Count / 2>(get, first + Count / 2, b);
      merge<Count / 2, Count - Count / 2>(a, b, out);
    }
  }

  /// Finds the medians of two square windows, one a row below the other. The rows that both hold
  /// are sorted once. get(row, column) counts from the upper window's top left corner.
  template <int Side, class Get>
  static PIXFUSE_INLINE void two_medians(const Get& get, Value& upper, Value& lower) {
    Value shared[Side * (Side - 1)];
    sort_rows<Side, Side - 1>(get, 1, shared);
    Value own[Side];
    sort_rows<Side, 1>(get, 0, own);
    upper = median_of<Side>(own, shared);
    sort_rows<Side, 1>(get, Side, own);
    lower = median_of<Side>(own, shared);
  }

  /// The median of a square window, given one of its rows, sorted, and the rest as one sorted list.
  template <int Side>
  static PIXFUSE_INLINE Value median_of(const Value* row, const Value* others) {
    // Each way of taking half the window from the fronts of the two lists has a greatest value. The
    // least of those values is the median.
    constexpr int middle = Side * Side / 2;
    Value median = others[middle];
    PIXFUSE_ALWAYS_UNROLL
    for (int i = 0; i < Side; ++i)
      median = Order::low(median, Order::high(others[middle - 1 - i], row[i]));
    return median;
  }

 private:
  template <class Get>
  struct InRow {
    const Get& get;
    int row;
    PIXFUSE_INLINE Value operator()(int column) const { return get(row, column); }
  };

  template <int Side, int Rows, class Get>
  static PIXFUSE_INLINE void sort_rows(const Get& get, int first, Value* out) {
    if constexpr (Rows == 1) {
      sort<Side>(InRow<Get>{get, first}, 0, out);
    } else {
      Value halves[2][Side * Rows / 2];
      sort_rows<Side, Rows / 2>(get, first, halves[0]);
      sort_rows<Side, Rows / 2>(get, first + Rows / 2, halves[1]);
      merge<Side * Rows / 2, Side * Rows / 2>(halves[0], halves[1], out);
    }
  }
};

// NOLINTEND(modernize-avoid-c-arrays)
