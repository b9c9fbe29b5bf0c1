cmake_minimum_required(VERSION 3.18...3.31)
project(relgaze LANGUAGES C)

option(RELGAZE_CHECKED "Build for tests: sanitizers on, and every warning an error" OFF)
option(RELGAZE_EMULATE_AVX512 "Run the AVX-512 path through SIMDe, on any processor with AVX2" OFF)

# Another system's Python cannot run here, and its headers and library are enough.
if(NOT CMAKE_CROSSCOMPILING)
  set(interpreter Interpreter)
endif()
find_package(Python REQUIRED COMPONENTS ${interpreter} Development.Module)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
include_directories(csrc)

if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wvla)
endif()
if(RELGAZE_CHECKED)
  set(sanitizers -fsanitize=address,undefined,float-divide-by-zero -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -Werror -O1 -g -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

# Each module of relgaze._core is the kernel in csrc/NAME, bound by csrc/python/NAME.c.
file(GLOB bindings CONFIGURE_DEPENDS csrc/python/*.c)
list(FILTER bindings EXCLUDE REGEX "/arrays[.]c$")
foreach(binding ${bindings})
  get_filename_component(name ${binding} NAME_WE)
  file(GLOB kernel CONFIGURE_DEPENDS csrc/${name}/*.c)
  python_add_library(${name} MODULE WITH_SOABI ${binding} csrc/python/arrays.c ${kernel})
  if(NOT WIN32)
    target_link_libraries(${name} PRIVATE m)
  endif()
  install(TARGETS ${name} DESTINATION relgaze/_core)
endforeach()

# What `relgaze init` copies.
install(FILES config.yaml DESTINATION relgaze/template)
install(FILES data/README.md DESTINATION relgaze/template/data)
install(DIRECTORY stimuli DESTINATION relgaze/template)

target_sources(hmm PRIVATE csrc/vector/instruction_sets.c)

# The lanes are explicit, so the compiler has nothing to vectorise, and GCC 12 crashes in trying.
target_compile_options(hmm PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-tree-vectorize>)

# Only these two files get wider instructions, and they run only where the processor has them.
# The compiler is asked for its target, since CMAKE_SYSTEM_PROCESSOR can name the host instead.
# MinGW is left out because it does not align vectors on the stack.
include(CheckCSourceCompiles)
check_c_source_compiles("
  #if !(defined(__x86_64__) || defined(_M_X64)) || defined(__MINGW32__)
  #error
  #endif
  int main(void) { return 0; }" RELGAZE_X86)
if(RELGAZE_X86)
  if(MSVC)
    set(avx2_flags /arch:AVX2)
    set(avx512_flags /arch:AVX512)
  else()
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags -mavx512f -mfma)
  endif()
  if(RELGAZE_EMULATE_AVX512)
    set(avx512_flags ${avx2_flags} -Wno-psabi)
    target_compile_definitions(hmm PRIVATE RELGAZE_EMULATE_AVX512)
  endif()
  target_compile_definitions(hmm PRIVATE RELGAZE_X86)
  set_source_files_properties(csrc/hmm/pass_avx2.c PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
  set_source_files_properties(csrc/hmm/pass_avx512.c PROPERTIES COMPILE_OPTIONS "${avx512_flags}")
endif()
