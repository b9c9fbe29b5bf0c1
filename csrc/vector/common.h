/* What the vector operations of every width share. */
#ifndef RELGAZE_VECTOR_COMMON_H
#define RELGAZE_VECTOR_COMMON_H

/* Forced inlining turns a constant argument into unrolled loops and registers. With sanitizers
 * it would take minutes to compile. */
#if defined(__SANITIZE_ADDRESS__)
#define INLINE static inline
#elif defined(_MSC_VER)
#define INLINE static __forceinline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

/* Asks for the cache line at `address`, which need not be valid. */
#if defined(__GNUC__)
#define PREFETCH(address) __builtin_prefetch((const void *)(address), 0, 2)
#elif defined(_M_X64)
#include <xmmintrin.h>
#define PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T1)
#else
#define PREFETCH(address) ((void)(address))
#endif

#define CACHE_LINE 64

#define LN2 0.6931471805599453

#endif
