/* What the vector operations of every width share. */
#ifndef RELGAZE_VECTOR_COMMON_H
#define RELGAZE_VECTOR_COMMON_H

/* Forced inlining turns a constant argument into unrolled loops and registers. */
#ifdef _MSC_VER
#define INLINE static __forceinline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#define LN2 0.6931471805599453

#endif
