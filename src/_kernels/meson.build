subdir('simd')

# Each name is a .pyx, a .pxd or both, in the folder of its subject.
subjects = {
  'runtime': ['blas', 'dispatch', 'matrix', 'pool', 'scipy_blas'],
  'passes': ['conversion', 'means', 'minima', 'signs', 'spreads', 'tiling', 'triangle'],
  'products': [
    'cross_bytes', 'gram', 'gram_bytes', 'gram_floats', 'gram_schedule', 'matmul', 'projection',
    'tile_product', 'tuning',
  ],
  'eigen': ['cholesky', 'dense', 'householder', 'lanczos', 'tridiagonal', 'tuning'],
  'neighbors': ['distances', 'gallery', 'heap', 'int8_bounds', 'search', 'shortlist', 'tuning'],
  'svm': [
    'decision', 'kernel_matrix', 'small_pairs', 'smo', 'tournament', 'tuning', 'working_sets',
  ],
  'image': ['circular_lbp', 'filters', 'gabor', 'gradients', 'illumination', 'lbp', 'patches'],
}

fs = import('fs')
cython = meson.get_compiler('cython').cmd_array()
pxd_root = meson.current_build_dir() / 'include'
# Sanitised builds also check every index.
check_bounds = get_option('b_sanitize') in ['none', []] ? 'False' : 'True'
directives = [
  '-X', 'language_level=3,wraparound=False,cdivision=True,auto_pickle=False',
  '-X', f'boundscheck=@check_bounds@,initializedcheck=@check_bounds@',
]

# Cython's code for memoryviews is longer than most kernels, so they all share one copy.
py.extension_module(
  '_cyutility',
  custom_target(output: '_cyutility.c', command: [cython, '-3', '--generate-shared=@OUTPUT@']),
  subdir: 'facecore/_kernels',
  install: true,
)

declarations = []
foreach subject, names : subjects
  foreach name : names
    if fs.exists(subject / name + '.pxd')
      declarations += files(subject / name + '.pxd')
    endif
    if fs.exists(subject / name + '.pyx')
      py.extension_module(
        name, subject / name + '.pyx',
        cython_args: directives + [
          '--module-name', f'facecore._kernels.@subject@.@name@',
          '--shared=facecore._kernels._cyutility',
          '-I', pxd_root,
        ],
        c_args: float_flags,
        link_with: name == 'dispatch' ? loops_library : [],
        subdir: 'facecore/_kernels' / subject,
        install: true,
      )
    endif
  endforeach
endforeach

# Cython finds a .pxd by the installed name of its module, so mirror them in the build tree.
# Meson runs this again whenever one of them changes.
mirror = '''
import pathlib, shutil, sys
for source in map(pathlib.Path, sys.argv[2:]):
    folder = pathlib.Path(sys.argv[1], source.parent.name)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, folder)
'''
run_command(py, '-c', mirror, pxd_root / 'facecore/_kernels', declarations, check: true)
