cc = meson.get_compiler('c')
on_windows = host_machine.system() == 'windows'
if not cc.compiles('#include "vector.h"', include_directories: include_directories('.'),
                   name: 'the vector loops')
  remedy = 'Set CC=gcc or CC=clang, and install again.'
  if on_windows
    remedy = 'In the Visual Studio Installer, add "C++ Clang Compiler for Windows". Then, in the '
    remedy += '"x64 Native Tools Command Prompt", run `set CC=clang-cl` and install again.'
  endif
  error(
    'The C compiler,', cc.get_id(), cc.version() + ', cannot build the vector loops, which need',
    'the extensions of GCC or Clang.', remedy,
  )
endif
if host_machine.endian() != 'little'
  error('facecore packs bytes into words in little-endian order.')
endif

level_flags = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma']
  if on_windows and cc.get_id() == 'gcc'
    # GCC does not align Windows' stack for the wide vectors that it spills (its bug 54412).
    avx2 += '-Wa,-muse-unaligned-vector-move'
  endif
  level_flags += {
    'avx2': avx2,
    'avxvnni': avx2 + ['-mavxvnni'],
    'avx512vnni': avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mavx512vnni'],
  }
elif host_machine.cpu_family() == 'aarch64'
  level_flags += {'neondot': ['-march=armv8.2-a+dotprod']}
endif

# Products are fused only where the source says so: exact distances depend on it.
float_flags = []
foreach flag : ['-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']
  float_flags += (cc.get_id() == 'clang-cl' ? '/clang:' : '') + flag
endforeach

levels = []
level_defines = []
foreach level, flags : level_flags
  if cc.has_multi_arguments(flags)
    levels += static_library(
      level, 'loops.c',
      c_args: flags + float_flags + ['-DLEVEL=' + level, '-DLEVEL_' + level],
      gnu_symbol_visibility: 'hidden',
    )
    level_defines += '-DHAVE_' + level
  endif
endforeach

loops_library = static_library(
  'loops', 'detect.c',
  c_args: level_defines,
  link_with: levels,
  gnu_symbol_visibility: 'hidden',
)
