/* Which vector instructions this processor and its operating system can run. */
#ifndef RELGAZE_INSTRUCTION_SETS_H
#define RELGAZE_INSTRUCTION_SETS_H

#include <stdbool.h>

/* From the slowest to the fastest. */
typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_COUNT } instruction_set;

const char *isa_name(instruction_set isa);

/* Doubles in one vector. */
int isa_lanes(instruction_set isa);

/* True if the build has a path for `isa`, and this machine can run it. */
bool isa_available(instruction_set isa);

#endif
