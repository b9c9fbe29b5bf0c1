#include "vector/instruction_sets.h"

const char *isa_name(instruction_set isa) {
    static const char *const names[ISA_COUNT] = {"portable", "avx2", "avx512"};
    return names[isa];
}

int isa_lanes(instruction_set isa) {
    static const int lanes[ISA_COUNT] = {1, 4, 8};
    return lanes[isa];
}

#if !defined(RELGAZE_X86)

bool isa_available(instruction_set isa) { return isa == ISA_PORTABLE; }

#elif defined(_MSC_VER)

#include <intrin.h>

static bool has_bits(unsigned long long value, unsigned long long bits) {
    return (value & bits) == bits;
}

bool isa_available(instruction_set isa) {
    enum { EAX, EBX, ECX, EDX };
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX2 = 1 << 5, AVX512F = 1 << 16 };
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
    int registers[4];
    if (isa == ISA_PORTABLE) return true;
    __cpuid(registers, 0);
    if (registers[EAX] < 7) return false;
    __cpuid(registers, 1);
    if (!has_bits((unsigned)registers[ECX], FMA | OSXSAVE)) return false;
    __cpuidex(registers, 7, 0);
    /* The operating system must also save the wider registers when it switches tasks. */
    return has_bits((unsigned)registers[EBX], isa == ISA_AVX2 ? AVX2 : AVX512F) &&
           has_bits(_xgetbv(0), isa == ISA_AVX2 ? SAVES_YMM : SAVES_ZMM);
}

#else

bool isa_available(instruction_set isa) {
    if (isa == ISA_PORTABLE) return true;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
#ifdef RELGAZE_EMULATE_AVX512
    return true;
#else
    return isa == ISA_AVX2 || __builtin_cpu_supports("avx512f");
#endif
}

#endif
